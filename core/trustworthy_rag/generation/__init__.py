"""Writing an answer from retrieved passages."""
