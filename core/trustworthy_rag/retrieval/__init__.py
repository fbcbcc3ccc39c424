"""Cosine search over a knowledge base."""
