"""A model as plain text: an indented tree, if-then rules, or the rule behind each scored row."""
