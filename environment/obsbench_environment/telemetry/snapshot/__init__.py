"""Telemetry as a folder of files in the stores' own wire formats."""
