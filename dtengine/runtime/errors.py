"""`DataError`, the one error that a user's data can cause.

The dashboard and the command line catch it, and show its message instead of a traceback.
"""


class DataError(ValueError):
    """A table, target or file that cannot be used. The message names the cause and the remedy."""
