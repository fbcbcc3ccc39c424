"""What the package exports: its functions, their results, and the LangChain parts."""
