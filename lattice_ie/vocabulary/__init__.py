"""New words: finding them, their classes and pronunciations, and their traces in lattices."""
