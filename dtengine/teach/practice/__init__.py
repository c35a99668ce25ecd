"""Exercises in which a student grows a tree by hand, and how they are marked."""
