"""Calculations written out step by step, as a textbook does, with the node's own numbers.

`arithmetic` is the way in for a split, and draws on `formulas` and `significance`. `weakest_links`
does the same for cost-complexity pruning.
"""
