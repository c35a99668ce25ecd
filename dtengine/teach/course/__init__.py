"""The text and the steps of every lesson. `teach/lessons.py` puts them in order.

A lesson on a Chinese table uses that table's Chinese names. Its English twin translates them.
"""
