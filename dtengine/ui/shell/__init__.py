"""The machinery under every part of the page.

`visit.py` and `state.py` hold what a visitor has chosen, `controls.py` binds widgets to it, and
`address.py` mirrors it in the URL. `page.py` wraps one run of the script, and `workspace.py` gives
the tabs their trained model.
"""
