"""Exercises in which a student grows a tree by hand. `ui/practice` shows them.

`exercises.py` makes a table and its correct tree, `marking.py` checks an answer, `picture.py` draws
the student's progress, and `sheet.py` writes worked solutions.
"""
