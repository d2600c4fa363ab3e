"""Nature Lab."""
