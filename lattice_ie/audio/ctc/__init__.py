"""From a CTC model's output to word lattices."""
