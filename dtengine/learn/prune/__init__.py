"""Pruning: the ways to make a grown tree smaller.

Each way is a `stage.Stage`, and `stages` lists them in the order that they run. A stage returns a
new tree whose nodes keep their ids, and can explain each of its decisions.
"""
