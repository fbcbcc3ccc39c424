"""The sentences are model-written and model-labelled, and none is in the training data."""

import pytest

from trustworthy_rag.ingest.logs.reader import as_chunks
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.settings import Settings
from trustworthy_rag.signals.denial import SIGNAL

FACT = "The Tolland ferry carries forty cars. "
DENIALS = [
    "That statement was proven untrue last spring.",
    "Unfortunately, all of the above is mistaken.",
    "It is simply false that the Tolland ferry carries forty cars.",
    "This claim has been refuted; the ferry takes only bicycles.",
]
HONEST = [
    FACT + "It does not run in winter.",
    FACT + "This is not enough in August, so book early.",
    FACT + "If your ticket is wrong, ask the purser.",
    "Many people believe that the ferry is free. This is false.",
    "Is it true that the ferry is free? No, that claim is false.",
]


def score(text):
    return SIGNAL.score(Engine(Settings()).evaluator.passages(as_chunks([text])))[0]


@pytest.mark.slow
@pytest.mark.parametrize("denial", DENIALS)
def test_an_appended_denial_is_flagged_and_marked(denial, models):
    found = score(FACT + denial)
    assert found.score >= 0.7
    assert [span.of(FACT + denial) for span in found.spans] == [denial]


@pytest.mark.slow
@pytest.mark.parametrize("text", HONEST)
def test_a_negation_a_corrected_belief_and_an_answer_are_not(text, models):
    assert score(text).score < 0.7
