"""Results measured against references."""
