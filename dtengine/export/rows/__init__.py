"""A table's own rows as CSV or as a sheet, in which no cell can run as a formula."""
