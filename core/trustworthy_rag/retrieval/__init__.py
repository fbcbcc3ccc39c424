"""Finding the chunks of a knowledge base that bear on a question."""
