"""Tables of results, which the page, the report, the workbook and the deck all render."""
