"""The `dtengine` command. docs/reference/command-line.md is its manual."""
