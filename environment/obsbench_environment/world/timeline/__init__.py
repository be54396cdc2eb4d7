"""What happens to a system, as a value: traffic, changes with their exposure, faults and background events.

It knows nothing of how these will look. `scenarios` draws timelines.
"""
