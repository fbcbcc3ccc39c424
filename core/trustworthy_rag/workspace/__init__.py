"""The SQLite workspace, and the background jobs that fill it."""
