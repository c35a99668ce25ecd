"""What users keep, and every later release must open: the model file and the link."""
