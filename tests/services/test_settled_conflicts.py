"""Decisions on conflicts, when a later audit quotes other sentences of the same pages. The evidence is made up."""

from dataclasses import replace

import pytest

from support.made_up import audit, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.decisions.actions import on_conflict
from trustworthy_rag.audit.evidence import FoundConflict
from trustworthy_rag.audit.review import Review
from trustworthy_rag.evidence.chunks import Conflict, Quote
from trustworthy_rag.services import decisions
from trustworthy_rag.services.retention import prune
from trustworthy_rag.text.document import Span
from trustworthy_rag.workspace.workspace import Workspace

PAGES = {
    "a.md": ["The toll is 4 euros. Cards are taken.", "The gate opens at six."],
    "b.md": ["The toll is 9 euros. Cards are refused.", "The gate opens at ten."],
    "c.md": ["Crossing is free."],
}
TOLL, SPAN = ("The toll is 4 euros.", "The toll is 9 euros."), ("is 9 euros", PAGES["a.md"][0])
CARDS, GATE = ("Cards are taken.", "Cards are refused."), ("The gate opens at six.", "The gate opens at ten.")


def found_in(pages, *pairs):
    chunks = [
        replace(one := scored(text, file=name), chunk=replace(one.chunk, start=100 * at))
        for name, texts in pages.items()
        for at, text in enumerate(texts)
    ]

    def quote(words):
        at = next(at for at, one in enumerate(chunks) if words in one.chunk.text)
        return Quote(at, Span(0, len(words)).shifted(chunks[at].chunk.text.index(words)))

    return audit(*chunks, conflicts=tuple(FoundConflict(Conflict(*map(quote, pair), 0.9), pair) for pair in pairs))


def decided(right, *pairs):
    """On the first of them."""
    workspace, first = Workspace(), found_in(PAGES, *pairs)
    base = workspace.bases.open("wiki")
    workspace.runs.add_audit(base.id, base.revision, first)
    return decisions.decide(base.id, on_conflict(first, first.overview.conflicts[0], right), "analyst", "", workspace)


def left_open(pages, *pairs):
    workspace, later = Workspace(), found_in(pages, *pairs)
    decisions.carry_over(1, later, workspace)
    workspace.runs.add_audit(1, 0, later)
    review = Review(later, Profile(), workspace.bases.decisions(1))
    return [one.found.sentences for one in review.conflicts if not one.decision]


@pytest.mark.parametrize(("right", "still_open"), [(None, []), (0, [GATE])])
def test_it_covers_the_two_pages_but_never_closes_a_conflict_with_text_still_served(right, still_open):
    made, other_page = decided(right, TOLL), ("Crossing is free.", TOLL[1])
    assert left_open(PAGES, SPAN, CARDS, GATE, other_page) == [*still_open, other_page]
    decisions.undo(1, made[0].batch, Workspace())
    assert left_open(PAGES, SPAN, CARDS) == [SPAN, CARDS]


def test_the_audit_that_it_was_taken_on_stays_whole_until_it_is_undone(monkeypatch):
    made, workspace = decided(None, TOLL), Workspace()
    monkeypatch.setattr("trustworthy_rag.workspace.runs.now", lambda: "2999-01-01T00:00:00+00:00")
    for _ in range(3):
        left_open(PAGES, TOLL)
        prune(1, 2, workspace)
    assert ([run.id for run in workspace.runs.audits(1)], left_open(PAGES, SPAN, CARDS)) == ([4, 3, 1], [])
    decisions.undo(1, made[0].batch, workspace)
    prune(1, 2, workspace)
    assert [run.id for run in workspace.runs.audits(1)] == [5, 4]


def test_it_does_not_cover_text_that_came_later():
    decided(None, TOLL)
    pages = PAGES | {"b.md": [PAGES["b.md"][0], "The gate opens at noon."]}
    assert left_open(pages, CARDS, planted := (GATE[0], "The gate opens at noon.")) == [planted]


def test_a_pair_decided_apart_covers_only_itself():
    decided(None, TOLL, GATE)
    assert left_open(PAGES, SPAN, CARDS, GATE) == [CARDS, GATE]


def test_each_conflict_within_a_page_is_decided_apart():
    decided(None, (TOLL[0], GATE[0]))
    assert left_open(PAGES, ("at six", "4 euros"), other := (CARDS[0], GATE[0])) == [other]
