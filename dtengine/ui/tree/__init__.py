"""The tree's picture, and what explains a node."""
