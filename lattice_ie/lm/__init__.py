"""Back-off n-gram language models, and rescoring with them."""
