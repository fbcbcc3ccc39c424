"""How well scores tell bad from good, and which weights and thresholds do it best. No model runs here."""
