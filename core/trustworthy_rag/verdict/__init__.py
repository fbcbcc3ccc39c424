"""Evidence and a profile to a trust score and a verdict. No model runs here."""
