"""The functions of an exported Python module, which `code/copied.py` copies into it.

They may import only the standard library, each other and what `code/python.py` writes or copies
with them. All end up in one namespace, so a name is imported as it is, never through its module.
"""
