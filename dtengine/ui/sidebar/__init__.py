"""The sidebar, in the order of the work."""
