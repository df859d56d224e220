"""Audio files, and the embedded recogniser."""
