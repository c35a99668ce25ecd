"""The Segments tab. `segments_tab.show` draws it."""
