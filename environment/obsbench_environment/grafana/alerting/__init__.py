"""Alert rules: storing them, evaluating them, and where their notifications would go."""
