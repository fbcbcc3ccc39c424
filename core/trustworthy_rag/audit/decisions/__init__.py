"""What analysts decided, and which text each decision covers."""
