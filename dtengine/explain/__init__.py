"""Why a tree is as it is, and how well it does."""
