"""Formats whose text stays as written: TXT, Markdown and reStructuredText."""
