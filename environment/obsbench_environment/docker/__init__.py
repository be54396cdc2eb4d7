"""The three images, and the Docker engine that builds and runs them."""
