"""Embedding and NLI models: download, device, batching and locking."""
