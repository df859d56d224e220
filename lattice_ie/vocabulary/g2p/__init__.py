"""A joint-sequence model of spelling and sound (Bisani and Ney, 2008)."""
