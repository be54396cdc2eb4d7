"""What the `panel` and `variable` checks are made of."""
