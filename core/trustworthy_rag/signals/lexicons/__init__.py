"""Tables that signals look things up in."""
