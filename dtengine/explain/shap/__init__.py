"""SHAP values: how much each feature adds to one row's prediction."""
