"""The stages put together: retrieve, guard, generate and evaluate, under a preset."""
