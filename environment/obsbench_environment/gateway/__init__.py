"""The only way into a stack: audit log, frozen clock, read-only stores, outages."""
