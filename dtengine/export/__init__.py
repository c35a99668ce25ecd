"""A tree in forms that leave the program."""
