"""The parts of the Knowledge bases page."""
