"""What is done to each feature once before growth: sorting it, or cutting it into bins."""
