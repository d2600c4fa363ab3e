"""One view for each experiment. Each is imported when its tab is first shown."""
