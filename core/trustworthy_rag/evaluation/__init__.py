"""The evaluation agent: models produce evidence, and a profile turns it into a verdict."""
