"""The sidebar, from top to bottom: `source`, `problem`, `algorithm` and `pruning`.

`settings.py` makes the control for any declared setting, so a new setting needs no code here.
"""
