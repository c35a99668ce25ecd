"""Exercises in which a student grows or prunes a tree by hand. `ui/practice` shows them.

`exercises.py` makes an exercise from a `table.py`, with the correct tree from `growing.py` and the
correct pruning from `pruning.py`. `split_questions.py` and `pruning_questions.py` turn it into
questions, and `marking.py` checks an answer. `picture.py` draws the student's progress, and
`sheet.py` writes the documents.
"""
