"""From a dataset and its settings to a model."""
