"""From a grid of cells to a header and a body."""
