"""The families of models: single trees, rule sets, boosted trees and random forests.

Each family is a subclass of `family.Family`. All of them get their trees from `learn.grow`.
"""
