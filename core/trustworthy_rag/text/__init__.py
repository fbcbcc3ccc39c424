"""Pure functions on text: documents and chunks, sentences, words, quantities and disguises."""
