"""The Data tab. `data_tab.show` draws it."""
