"""LogQL text to a tree, and back."""
