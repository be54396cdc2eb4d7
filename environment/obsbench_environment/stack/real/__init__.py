"""The real servers, started from PATH on loopback and loaded with a world."""
