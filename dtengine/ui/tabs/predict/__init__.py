"""The Predict tab. `predict_tab.show` draws it."""
