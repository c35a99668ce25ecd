"""Lets threads share gradient boosting by rows, where there are many rows and few bins.

A *shard* is a fixed range of the rows, and its samples always stay in that range of the arrays. So
one core keeps them in its own cache from tree to tree. Sharing by features or by nodes sends every
sample between the cores at every level, which can take longer than one core needs for all the work.

A node's samples then lie in one *piece* for each shard. The steps here run the usual helpers on the
pieces, and add up what the shards find. A node's own `start` and `end` only count its samples.

The table and the settings decide the shards, so the number of threads cannot change a sum.
"""
