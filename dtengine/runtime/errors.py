"""The one error that users' data can cause."""


class DataError(ValueError):
    """A table, target or file that cannot be used. The message names the cause and the remedy."""
