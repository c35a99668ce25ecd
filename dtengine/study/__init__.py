"""One whole experiment on a table, as the page and the command line run it.

`choices` holds what a person chose. `setup` fills in the rest with starting values and makes a
`Study`, which divides the rows into training and test sets. `Study.fit` returns a `Fit`. The other
modules describe that fit: its scores, its findings, and the warnings that go with it.
"""
