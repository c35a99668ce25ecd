"""The one grower behind every algorithm: from an encoded dataset to an unpruned tree.

The tree grows one depth at a time. `prepare` sorts the features once. Then, for each `level.Level`,
`find` chooses every node's best split and `apply` divides the rows among the children. Start
reading at `grower.steps_of_a_level`; `records` defines the terms and the arrays.
"""
