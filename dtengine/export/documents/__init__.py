"""The HTML and LaTeX documents, and the facts that they share with the deck and the workbook."""
