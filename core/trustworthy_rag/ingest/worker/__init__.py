"""Parsing in a process of its own, which can be stopped when a file takes too much time or memory."""
