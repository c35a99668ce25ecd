"""The Evaluate tab. `evaluate_tab.show` draws it."""
