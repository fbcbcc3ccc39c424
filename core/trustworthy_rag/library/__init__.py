"""What the package exports: its functions, their results, and the LangChain and LlamaIndex parts."""
