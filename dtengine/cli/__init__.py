"""The `dtengine` command. docs/reference/command-line.md is its manual.

`main` parses the `arguments`, and then runs the module with the command's name: `app`, `fit`,
`predict` or `check`. Each is imported only when it is run, because imports take most of the time of
a small job. `fit` works through `study/`, as the page does: `fit_setup` turns its arguments into a
`Setup`, with `options` for those that are settings, and `documents` writes its files.
"""
