"""The training data and the fine-tuning of the conflict judge."""
