"""Pictures, films and tables of a run."""
