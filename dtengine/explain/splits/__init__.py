"""Explains why a node has its split.

`node_search` runs the grower's own search again on one node. `reasons` puts the result into words,
`candidates` lists every threshold of one feature, and `by_hand` scores a split that a person makes.
`steps` replays growing and pruning.
"""
