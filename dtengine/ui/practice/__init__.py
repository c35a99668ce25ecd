"""The practice page, on which a student grows a tree by hand. `teach/practice` has the logic."""
