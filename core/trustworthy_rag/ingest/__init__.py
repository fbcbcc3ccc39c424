"""Getting text in: from a source, through a format's parser, to documents or answer logs."""
