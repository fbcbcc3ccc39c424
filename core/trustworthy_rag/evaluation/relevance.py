def relevance_of(claims, passages, device):
    return None
