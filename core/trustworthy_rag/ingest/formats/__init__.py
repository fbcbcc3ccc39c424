"""The parsers, one folder for each family of formats. registry.py lists them by suffix."""
