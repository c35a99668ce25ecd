"""The Export tab. `export_tab.show` draws it."""
