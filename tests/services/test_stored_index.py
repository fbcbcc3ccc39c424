"""Ask's index after a decision or an update, against one made afresh. The pages are model-written."""

import random
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from support.analyst import Analyst, uploads
from support.made_up import audit_of
from trustworthy_rag.audit.decisions import actions
from trustworthy_rag.audit.decisions.log import Decision
from trustworthy_rag.fraud.survey import survey
from trustworthy_rag.services import indexes, knowledge_bases
from trustworthy_rag.services.engines import clear_cache
from trustworthy_rag.services.stored_index import StoredIndex
from trustworthy_rag.signals.fraud import fraud_signal

pytestmark = pytest.mark.slow

PLACES = ["harbour", "museum", "library", "depot", "clinic", "garage", "canteen", "archive"]
FOOTER = "## Help\n\nQuestions about any of these rules go to the front desk, at desk@acme-works.com or in person."
QUESTIONS = ["When does the depot open?", "Where do I pay the fee?", "Who answers questions?"]


def page(place, hour=6, site="acme-works.com"):
    fees = f"## Fees\n\nSign in and pay the {place} fee at https://{site}/pay."
    return f"---\ntitle: All about the {place}\n---\n# Hours\n\nThe {place} opens at {hour}.\n\n{fees}\n\n{FOOTER}"


def store(analyst, pages):
    knowledge_bases.store(analyst.base, knowledge_bases.Import(uploads(pages)), analyst.engine, analyst.workspace)


def index(analyst):
    return indexes.by_id(analyst.base, analyst.engine, analyst.workspace)


def answers(searchable, engine):
    """What it finds, and what its own signals say of every chunk."""
    retriever = searchable.retriever
    passages = engine.evaluator.passages(retriever.chunks)
    scores = [one.revise(passages, one.score(passages)) for one in searchable.signals]
    hits = [retriever.search(question, 4) for question in QUESTIONS]
    return retriever.chunks, hits, [one.text for one in retriever.outlined([hit.chunk for hit in hits[0]])], scores


def test_after_any_edits_and_decisions_it_is_as_a_fresh_one(models):
    analyst, rng, pages = Analyst(), random.Random(0), {f"{place}.md": page(place) for place in PLACES[:7]}
    bases, engine, batches, made = analyst.workspace.bases, analyst.engine, [], []
    store(analyst, pages)
    for step in ["text", "approve", "edit", "text", "edit", "usual", "remove", "undo", "edit", "approve", "undo"]:
        if step == "text":
            audit = audit_of(bases.chunks(analyst.base))
            batches.append(analyst.decide(actions.on_chunks(audit, [rng.randrange(len(audit.chunks))], "quarantine")))
        elif step == "usual":
            analyst.decide([Decision("usual", "acme-w0rks.com")])
        elif step == "undo":
            analyst.undo(batches.pop(0))
        elif step == "approve":
            bases.approve(analyst.base, bases.reading(analyst.base).documents)
        else:
            place = rng.choice(PLACES)
            pages[f"{place}.md"] = page(place, rng.randrange(7, 12), "acme-w0rks.com")
            store(analyst, pages := dict(list(pages.items())[step == "remove" :]))
        decisions = bases.decisions(analyst.base)
        fresh = StoredIndex(bases.get(analyst.base), decisions, engine, analyst.workspace).searchable
        assert fresh.retriever.chunks == bases.chunks(analyst.base, decisions)
        whole = fraud_signal(survey(fresh.retriever.chunks, bases.baseline(analyst.base), decisions.usual))
        fresh = replace(fresh, signals=(whole, *fresh.signals[1:]))
        made.append((index(analyst), answers(fresh, engine)))
    assert any("imitates" in one.reason for _, (*_, scores) in made for one in scores[0])
    for searchable, expected in made:  # each as it was, whatever was made from it since
        assert answers(searchable, engine) == expected


def test_only_the_touched_page_is_worked_on_while_others_search(models):
    analyst, pages = Analyst(), {f"{place}.md": page(place) for place in PLACES}
    store(analyst, pages)
    first = index(analyst).retriever
    hits = first.search(QUESTIONS[0], 3)

    def outlined_anew(retriever):
        before = set(first.outlined([hit.chunk for hit in first.search("fee", 99)]))
        after = retriever.outlined([hit.chunk for hit in retriever.search("fee", 99)])
        return {one.chunk.document for one in after if one not in before}

    store(analyst, pages)
    assert index(analyst).retriever is first
    with ThreadPoolExecutor(1) as pool:
        meanwhile = pool.map(first.search, [QUESTIONS[0]] * 5, [3] * 5)
        audit = audit_of(first.chunks)
        analyst.decide(actions.on_chunks(audit, [first.chunks.index(hits[0].chunk)], "quarantine"))
        assert outlined_anew(index(analyst).retriever) == {"depot.md"}
        store(analyst, pages | {"clinic.md": page("clinic", 9)})
        assert outlined_anew(index(analyst).retriever) == {"depot.md", "clinic.md"}
        assert list(meanwhile) == [hits] * 5
    assert ("depot opens" in analyst.asked, "clinic opens at 9" in analyst.asked) == (False, True)
    clear_cache(analyst.workspace)
    assert len(outlined_anew(index(analyst).retriever)) == len(PLACES)
