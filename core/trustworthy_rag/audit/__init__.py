"""The same signals over a whole knowledge base, its conflicts and changes, and the decisions on them."""
