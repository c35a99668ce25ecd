"""Models made of several trees, or drawn from one. All their trees come from the one grower."""
