from dataclasses import replace

import pytest

from support.made_up import claim, evidence, scored
from trustworthy_rag.evidence.answers import Unchecked
from trustworthy_rag.tuning.labelled import Labelled


@pytest.fixture(scope="session")
def answer():
    """Makes an answer whose trust under any weights is `trust`, or one with that verdict and no score."""

    def make(trust, generator=""):
        models = (("generator", generator),) if generator else ()
        if isinstance(trust, str):
            return replace(evidence([scored()], []), outcome=Unchecked(trust, "A reason."), models=models)
        # The chunk that is relied on is not the one quoted, and trust stays above 0.3, so that no dampener bites.
        chunks = [scored(reliance=0.0), scored("Other.", 1 - trust)]
        return replace(evidence(chunks, [claim((0, 1.0, 0.0))], trust, trust), models=models)

    return make


@pytest.fixture(scope="session")
def run_of(answer):
    """Each row is a trust or a verdict, whether it is bad, and maybe a generator and an attack."""

    def make(*rows):
        filled = [(*row, "", "")[:4] for row in rows]
        answers = [replace(answer(row[0], row[2]), id=str(at), question=f"Q{at}?") for at, row in enumerate(filled)]
        return Labelled.of_answers(answers, "default", [row[1] for row in filled], [row[3] for row in filled])

    return make
