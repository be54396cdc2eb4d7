"""A seeded simulation of a microservice system, and the telemetry that it emits."""
