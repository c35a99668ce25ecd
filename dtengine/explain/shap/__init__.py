"""SHAP values: how much each feature adds to one row's prediction.

`values.Shap` is the way in. `game` packs the trees into arrays, `kernel` walks them, `rescaling`
allows for calibration, and `main_reasons` puts the largest values into words.
"""
