"""The text and the steps of every lesson. `teach/lessons.py` puts them in order.

A lesson uses the names of its own table. Its twin in the other language translates them.
"""
