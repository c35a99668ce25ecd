"""The families of models. All their trees come from the one grower."""
