"""Finding the claims of an answer, and checking each against its sources."""
