"""Opening a user's table, choosing its columns, and predicting for it."""
