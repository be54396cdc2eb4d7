"""Collecting evidence, and turning evidence into a verdict."""
