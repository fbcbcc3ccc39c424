"""The preset's embedder, as LangChain takes one."""

from langchain_core.embeddings import Embeddings

from trustworthy_rag import Settings
from trustworthy_rag.pipeline.engine import Engine


class MiniLm(Embeddings):
    def embed_documents(self, texts):
        return Engine(Settings()).embedder.embed(texts).tolist()

    def embed_query(self, text):
        return self.embed_documents([text])[0]
