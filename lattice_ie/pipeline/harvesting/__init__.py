"""Training data from what was recognised with confidence."""
