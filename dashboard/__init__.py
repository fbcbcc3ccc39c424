"""The dashboard's router and shared components. Pages arrange these, and compute nothing."""
