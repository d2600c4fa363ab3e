"""All Qt code. The `shell` holds `tabs`, which play on a `stage` made of `graphs` and `widgets`."""
