"""Training text for the tagger."""
