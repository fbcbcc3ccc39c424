"""Files to documents, chunks and sentences, with offsets kept."""
