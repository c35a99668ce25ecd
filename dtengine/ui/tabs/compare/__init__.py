"""The Compare tab. `compare_tab.show` draws it."""
