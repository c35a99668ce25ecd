"""Applying the chosen splits: writing them into the tree, and dividing the rows among children."""
