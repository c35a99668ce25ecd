"""The `dtengine` command. docs/reference/command-line.md is its manual.

`main` parses the arguments, with `options` for those that are settings. `commands` does the work
through `study/`, as the page does, and `files` writes the results.
"""
