"""Optional ties to other systems. Each needs its extra."""
