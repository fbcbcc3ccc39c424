"""What changed since the baseline, and which changes alter meaning."""
