"""Writes a fitted model, or the results of a study, in forms that are used outside dtengine.

`text/`, `code/` and `sql/` write the model itself, and `scored` adds its predictions to a file.
`documents/`, `workbook/` and `deck/` write the results for people to read. The dashboard, the
command line and the estimators all call these functions.
"""
