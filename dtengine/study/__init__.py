"""A whole experiment on a table: which rows train, which settings to start from, what it scores."""
