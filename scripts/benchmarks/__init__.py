"""Benchmarks. Each compares within one run, since machines and their load differ."""
