"""E-mail and notebooks, whose parts are in other formats."""
