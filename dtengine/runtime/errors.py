"""`DataError`, the one error that a user's data can cause, and `DriftWarning`.

The dashboard and the command line catch the error, and show its message instead of a traceback.
"""


class DataError(ValueError):
    """A table, target or file that cannot be used. The message names the cause and the remedy."""


class DriftWarning(UserWarning):
    """The rows that are being scored have a feature that is grossly unlike the training rows'."""
