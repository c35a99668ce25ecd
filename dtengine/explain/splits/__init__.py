"""Why a node has its split: the grower's own search, run again, and the reasons in words."""
