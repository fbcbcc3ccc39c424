"""Logs of questions and answers from other RAG systems."""
