"""Explains a fitted model: why a node has its split, and why a row gets its prediction.

`splits/` repeats the search for a node's split, and `working/` writes out its arithmetic.
`row_path` follows one row through a model, and `shap/` divides its prediction among the features.
Everything here returns text or numbers, which the page and the exports then display.
"""
