"""The Excel workbook. `book` says what is on each sheet."""
