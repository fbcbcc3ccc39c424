"""One reader a file format, and what several of them share."""
