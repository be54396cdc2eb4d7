"""Metrics, logs and traces as columns, and as a snapshot's files. Worlds make them, and stores read them."""
