"""Submissions: packing a job, and checking one. A submission is untrusted data."""
