"""Who speaks when in a long recording, and which pieces of it to decode."""
