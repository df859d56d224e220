"""The web page and JSON API over an index."""
