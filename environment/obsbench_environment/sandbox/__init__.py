"""A bubblewrap sandbox for the commands that a model writes."""
