"""The Tree tab. `tree_tab.show` draws it."""
