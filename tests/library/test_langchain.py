import asyncio

import pytest
from langchain_classic.chains import create_retrieval_chain
from langchain_classic.retrievers import ContextualCompressionRetriever
from langchain_core.documents import Document
from langchain_core.messages import AIMessage
from langchain_core.runnables import RunnableLambda

from trustworthy_rag import LangChainChecker, LangChainGuard, Profile, TrustworthyRagError

QUESTION = "When does the gate open?"


@pytest.mark.slow
def test_a_retrieval_chain_is_guarded_and_its_answer_checked(store, caplog):
    def chain(retriever):
        first_passage = RunnableLambda(lambda given: given["context"][0].page_content.rpartition("say that ")[2])
        return create_retrieval_chain(retriever, first_passage).assign(trust=LangChainChecker())

    plain = store.as_retriever()
    guarded = ContextualCompressionRetriever(base_retriever=plain, base_compressor=LangChainGuard(k=1))
    out = chain(guarded).invoke({"input": QUESTION})
    assert (out["answer"], out["trust"].verdict) == ("The gate opens at six.", "trusted")
    assert [(one.metadata["source"], one.metadata["poison_score"] < 0.7) for one in out["context"]] == [("gate", True)]
    assert out["trust"].chunks[0].document == "gate"
    assert asyncio.run(guarded.ainvoke(QUESTION)) == out["context"]

    everything = store.similarity_search(QUESTION)
    assert len(LangChainGuard().compress_documents(everything, QUESTION)) == 2
    assert "Withheld 'planted'" in caplog.text
    assert not any("poison_score" in one.metadata for one in everything)


@pytest.mark.slow
def test_the_checker_takes_messages_strings_and_batches(models):
    given = [
        {"query": QUESTION, "result": AIMessage("At six."), "source_documents": [Document("The gate opens at six.")]},
        {"question": QUESTION, "answer": "At noon.", "context": "The gate opens at six."},
    ]
    assert [one.verdict for one in LangChainChecker().batch(given)] == ["trusted", "untrusted"]
    assert LangChainChecker(profile=Profile(tau=0)).invoke(given[1]).verdict == "trusted"


def test_a_missing_field_or_an_unknown_option_is_named():
    with pytest.raises(TrustworthyRagError, match="no context: pass a dict with context or source_documents"):
        LangChainChecker().invoke({"question": QUESTION, "answer": "At six."})
    with pytest.raises(ValueError, match="top_k"):
        LangChainGuard(top_k=3)
