"""The `dtengine` command. docs/command-line.md is its manual."""
