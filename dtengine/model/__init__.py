"""What a model is, and how rows pass through it. Nothing here knows how models are learned.

A model is a `tree.Tree`, a `rule_set.RuleSet` or an `ensemble.Ensemble`. `rows` encodes a table for
it, `routing` sends the rows down a tree, and `prediction` turns the result into classes or numbers.
`nodes` is the convenient way to read a tree one node at a time.
"""
