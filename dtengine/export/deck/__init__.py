"""The PowerPoint deck. `presentation` says what is on each slide."""
