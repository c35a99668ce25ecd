"""A package for each tab. `ui/frame/tabs.py` lists the tabs and calls the open one's `show`."""
