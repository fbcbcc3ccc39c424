"""An index that is made from an earlier one gives what a fresh one gives, and leaves the earlier one as it was."""

import zlib
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.fraud.directory import Directory
from trustworthy_rag.fraud.rules import Rules
from trustworthy_rag.fraud.survey import doubts_on
from trustworthy_rag.models.embedding import ForeignEmbedder
from trustworthy_rag.retrieval import bm25, text_vectors
from trustworthy_rag.retrieval.bm25 import WordIndex
from trustworthy_rag.retrieval.text_vectors import TextVectors
from trustworthy_rag.text.document import Chunk, Document

WORDS = ["gate", "toll", "ferry", "SF-182"]
STATES = st.lists(
    st.lists(st.lists(st.sampled_from(WORDS), max_size=3).map(" ".join), min_size=1), min_size=2, max_size=5
)


class Arbitrary(ForeignEmbedder):
    name = version = "arbitrary"

    def __init__(self):
        self.asked = []

    def rows(self, texts, *, query):
        self.asked += texts
        return np.array([np.random.default_rng(zlib.crc32(one.encode())).normal(size=24) for one in texts], np.float32)


@patch.object(bm25, "_SPARE", 2)
@given(STATES)
def test_words(states):
    indexes = []
    for texts in states:
        indexes.append(WordIndex(texts, *indexes[-1:]))
    for texts, index in zip(states, indexes, strict=True):
        fresh = WordIndex(texts)
        for question in (*WORDS, " ".join(WORDS)):
            assert index.search(question, 2) == fresh.search(question, len(texts))[:2]


@patch.object(text_vectors, "_BLOCK", 3)
@given(STATES)
def test_vectors(states):
    indexes, query = [], Arbitrary().embed(["gate toll"])
    for before, texts in zip([[], *states], states, strict=False):
        indexes.append(TextVectors(texts, embedder := Arbitrary(), *indexes[-1:]))
        assert sorted(embedder.asked) == sorted(set(texts) - set(before))
    for texts, index in zip(states, indexes, strict=True):
        cosines = [float(Arbitrary().embed([text])[0] @ query[0]) for text in texts]
        assert index.nearest(query, 4) == sorted(range(len(texts)), key=lambda row: -cosines[row])[:4]
        assert np.allclose(index.cosines(query, range(len(texts))), cosines, atol=1e-6)


SAID = [
    "We use Slack.",
    "We cut some slack.",
    "Sign in at acme-works.com.",
    "Sign in at slack-login.com or acme-w0rks.com.",
]
PAGES = st.dictionaries(
    st.sampled_from("abcdefgh"), st.lists(st.sampled_from(SAID), min_size=1, max_size=2), max_size=3
)


@given(st.lists(st.tuples(PAGES, st.sampled_from("abcdefgh"), st.booleans()), min_size=2, max_size=4))
def test_addresses(steps):
    def found(directory):
        rules = Rules(directory)
        doubts = [(one.address, one.chunk, one.suspicion) for page in directory.pages for one in doubts_on(page, rules)]
        return doubts, directory.usual, directory.products

    pages, baseline, last = dict.fromkeys("abcdefgh", SAID[::2]), None, None
    for edited, removed, approves in steps:
        pages = {name: texts for name, texts in (pages | edited).items() if name != removed}
        baseline = [Document(name, " ".join(texts)) for name, texts in pages.items()] if approves else baseline
        chunks = [Chunk(name, text) for name, texts in pages.items() for text in texts]
        last = Directory(chunks, baseline, {}, whole=True, earlier=last)
        assert found(last) == found(Directory(chunks, baseline, {}, whole=True))
