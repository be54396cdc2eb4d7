"""One agent loop, and the tool sets that it can be given."""
