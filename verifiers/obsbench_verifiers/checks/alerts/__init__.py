"""What the `alert_rule` check is made of."""
