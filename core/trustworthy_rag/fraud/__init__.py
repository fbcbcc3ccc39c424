"""What the fraud signal knows: the addresses that a knowledge base uses, their imitations, and the words nearby."""
