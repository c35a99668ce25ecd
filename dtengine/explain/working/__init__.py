"""A split's arithmetic, written out as a textbook does."""
