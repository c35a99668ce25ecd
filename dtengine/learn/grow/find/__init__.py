"""Finding the best split of every open node at one depth."""
