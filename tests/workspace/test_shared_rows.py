"""What the store writes when little has changed, and that it still gives back all that it was given."""

import random
import sqlite3
import tempfile
import zlib
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.made_up import audit, scored
from trustworthy_rag import TrustworthyRagError
from trustworthy_rag.audit.evidence import Audit, FoundConflict, FoundLink
from trustworthy_rag.evidence.chunks import Conflict, Quote, SignalScore
from trustworthy_rag.ingest.reading import Reading, Unread
from trustworthy_rag.services.retention import prune
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Document, Span
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace


@pytest.fixture(autouse=True)
def without_waiting_for_the_disk(monkeypatch):
    def connect(*arguments, real=sqlite3.connect, **options):
        db = real(*arguments, **options)
        db.execute("PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(sqlite3, "connect", connect)


def page(name, version=0, sentences=4):
    rng = random.Random(name)
    text = " ".join(f"Gate {rng.getrandbits(64):x} opens at six." for _ in range(sentences))
    return Document(f"{name}.md", f"{text} This is version {version} of {name}.", f"{name}.md")


def cut(documents, words=6):
    return [one for its in documents for one in split_document(its, lambda all: [len(t.split()) for t in all], words)]


def update(workspace, documents, words=6, **reading):
    """Returns the names of the documents that had to be cut."""
    asked = []

    def split(some):
        asked.extend(one.id for one in some)
        return cut(some, words)

    base = workspace.bases.open("wiki").id
    workspace.bases.update(base, Reading(tuple(documents), **reading), Origin(), split, f"{words} words")
    return asked


def audit_of(chunks):
    """With scores, neighbours, groups and links that differ throughout when any chunk does."""
    rng, size = random.Random(repr(chunks)), len(chunks)
    made = audit(*(replace(scored(), chunk=one) for one in chunks))

    def measured(one):
        signals = (
            SignalScore("linguistic", round(rng.random(), 4), "It steers.", (Span(0, 4),), rng.choice([None, 0, size])),
            SignalScore("structural", rng.choice([None, 0.0]), "Fine."),
        )
        neighbours = tuple((rng.randrange(size), round(rng.random(), 4)) for _ in range(rng.randrange(4)))
        point = (round(rng.random(), 4), round(rng.random(), 4))
        return replace(one, scored=replace(one.scored, signals=signals), neighbours=neighbours, point=point)

    links = tuple(
        FoundLink("domain", f"{one.text[5:21]}.example", 1, (one.document,), (at,), False, None, 0.0, "")
        for at, one in enumerate(chunks)
        if not one.start
    )
    conflict = Conflict(Quote(0, Span(0, 4)), Quote(size - 1, Span(0, 4)), rng.random())
    conflicts = (FoundConflict(conflict, (chunks[0].text, chunks[-1].text)),)
    return Audit.of(replace(made.overview, links=links, conflicts=conflicts), list(map(measured, made.chunks)))


def assert_reads_back(stored, made):
    assert (stored.overview, list(stored.chunks), stored.chunks[-1]) == (made.overview, made.chunks, made.chunks[-1])
    assert stored.index.equals(made.index)
    assert stored.scores.equals(made.scores)


def rows(workspace, table):
    return set(workspace.database.rows(f"SELECT * FROM {table}"))


def text_in(workspace):
    parts = (zlib.decompress(body) for (body,) in workspace.database.rows("SELECT body FROM parts"))
    return b"".join([*(file.read_bytes() for file in workspace.database.file.parent.glob("workspace.*")), *parts])


STEPS = st.tuples(
    st.sampled_from(["edit", "revert", "insert", "remove", "drop", "move", "approve", "recut"]), st.integers(0, 20)
)


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=3, max_size=7))
def test_after_any_edits_it_holds_what_a_fresh_store_would(steps):
    with tempfile.TemporaryDirectory() as folder:
        workspace, pages, baseline, words = Workspace(Path(folder, "kept")), [page(n) for n in range(6)], None, 6
        bases, audits, contents = workspace.bases, {}, None
        update(workspace, pages)
        for step, (action, number) in enumerate(steps, 1):
            at = number % len(pages)
            if action in ("edit", "revert"):
                pages[at] = page(int(pages[at].id[:-3]), step if action == "edit" else 0)
            elif action == "insert":
                pages.insert(at, page(100 + step))
            elif action == "move":
                pages.insert(0, pages.pop(at))
            elif action == "approve":
                bases.approve(1, baseline := tuple(pages))
            elif action == "recut":
                words = 18 - words
            elif len(pages) > 1:
                removed = pages.pop(at)
                if action == "remove":
                    bases.remove(1, removed.id)
            if action != "remove":
                update(workspace, pages, words)
            chunks, contents = cut(pages, words), bases.contents(1, contents)
            assert (bases.reading(1).documents, bases.chunks(1), bases.baseline(1)) == (tuple(pages), chunks, baseline)
            assert (bases.get(1).documents, bases.get(1).chunks) == (len(pages), len(chunks))
            assert contents == bases.contents(1)
            made = audit_of(chunks)
            audits[workspace.runs.add_audit(1, step, made)] = made
            prune(1, 2, workspace)
        fresh, kept = Workspace(Path(folder, "fresh")), [run.id for run in workspace.runs.audits(1)]
        update(fresh, pages, words)
        fresh.bases.approve(1, baseline or ())
        assert kept == list(audits)[:-3:-1]
        for run in kept:
            assert_reads_back(workspace.runs.audit(run), audits[run])
            fresh.runs.add_audit(1, 0, audits[run])
        for query in ("SELECT hash FROM documents", "SELECT body FROM chunks", "SELECT digest FROM parts"):
            assert sorted(workspace.database.rows(query)) == sorted(fresh.database.rows(query))


def test_an_update_cuts_and_writes_only_the_documents_that_changed():
    workspace, pages = Workspace(), [page(n) for n in range(20)]
    assert len(update(workspace, pages)) == 20
    documents, chunks = rows(workspace, "documents"), rows(workspace, "chunks")
    assert update(workspace, [page("new"), *pages[1:5], page(5, 1), *pages[:5:-1]]) == ["new.md", "5.md"]
    for table, before, each in (("documents", documents, 1), ("chunks", chunks, 5)):
        assert (len(rows(workspace, table) - before), len(before - rows(workspace, table))) == (2 * each, 2 * each)
    documents = rows(workspace, "documents")
    workspace.bases.approve(1, workspace.bases.reading(1).documents)
    assert rows(workspace, "documents") == documents


def test_the_revision_rises_only_with_what_an_audit_would_show():
    workspace, pages = Workspace(), [page(n) for n in range(3)]
    update(workspace, pages)
    with closing(sqlite3.connect(workspace.database.file)) as db:
        before = db.execute("PRAGMA data_version").fetchone()
        assert update(workspace, pages) == []
        assert db.execute("PRAGMA data_version").fetchone() == before
    assert (len(update(workspace, pages, words=7)), workspace.bases.get(1).revision) == (3, 1)  # the same chunks
    assert (len(update(workspace, pages, words=12)), workspace.bases.get(1).revision) == (3, 2)
    update(workspace, pages, words=12, unread=(Unread("scan.pdf", "It has no text."),))
    assert workspace.bases.get(1).revision == 3


def test_a_document_that_another_writer_replaces_meanwhile_is_cut_again():
    workspace, pages = Workspace(), (page("a"), page("b"))
    update(workspace, pages[:1])

    def split(some):
        if len(some) == 1:
            update(workspace, [page("c")])
        return cut(some)

    workspace.bases.update(1, Reading(pages), Origin(), split, "6 words")
    assert workspace.bases.chunks(1) == cut(pages)


def test_a_second_audit_adds_little_text():
    workspace, pages = Workspace(), [page(n, sentences=9) for n in range(200)]
    base, sizes = workspace.bases.open("wiki").id, []
    for edited in (pages, [page("new"), *pages]):
        run = workspace.runs.add_audit(base, 0, made := audit_of(cut(edited)))
        sizes += workspace.database.rows("SELECT sum(length(texts) + length(body)) FROM parts")[0]
    assert sizes[1] < 1.05 * sizes[0]
    workspace.runs.delete(run - 1)
    assert_reads_back(workspace.runs.audit(run), made)


class Streamed(Sequence):
    """It gives its chunks once, and writes to the workspace between them, as a job that reports progress does."""

    def __init__(self, chunks, workspace, fails_at=None):
        self._chunks, self._workspace, self._fails_at = iter(chunks), workspace, fails_at

    def __iter__(self):
        for number, chunk in enumerate(self._chunks):
            if number == self._fails_at:
                raise OSError
            if number % 50 == 0:
                self._workspace.cache().put({bytes(number): b""})
                assert self._workspace.runs.all() == []
            yield chunk

    __len__ = __getitem__ = None


def test_an_audit_is_stored_in_steps_and_leaves_nothing_if_it_fails(monkeypatch):
    monkeypatch.setattr("trustworthy_rag.workspace.audit_parts._PARTS_A_STEP", 2)
    workspace, made = Workspace(), audit_of(cut([page("a", sentences=300)]))
    base = workspace.bases.open("wiki").id
    with pytest.raises(OSError):  # noqa: PT011
        workspace.runs.add_audit(base, 0, replace(made, chunks=Streamed(made.chunks, workspace, 290)))
    assert rows(workspace, "parts") == rows(workspace, "audit_numbers") == set()
    workspace.database.change("INSERT INTO audits (base) VALUES (?)", base)  # as a killed one leaves it
    run = workspace.runs.add_audit(base, 0, replace(made, chunks=Streamed(made.chunks, workspace)))
    assert_reads_back(workspace.runs.audit(run), made)
    assert (workspace.runs.get(run).size, len(rows(workspace, "audits"))) == (301, 1)


def test_text_is_gone_once_no_document_baseline_or_whole_audit_has_it():
    workspace, secret = Workspace(), b"version 1 of a"

    def audited(*pages):
        update(workspace, pages)
        run = workspace.runs.add_audit(1, 0, audit_of(cut(pages)))
        prune(1, 2, workspace)
        return run

    first = audited(page("a", 1), page("b"))
    opened = workspace.runs.audit(first)
    workspace.bases.approve(1, workspace.bases.reading(1).documents)
    audited(page("a", 2), page("b"))
    workspace.bases.approve(1, workspace.bases.reading(1).documents)
    assert secret in text_in(workspace)
    audited(page("a", 2), page("b"))
    assert secret not in text_in(workspace)
    assert [(run.pruned, run.size) for run in workspace.runs.all()] == [(False, 10), (False, 10), (True, 10)]
    for read in (lambda: workspace.runs.audit(first), lambda: workspace.runs.overview(first), lambda: opened.chunks[0]):
        with pytest.raises(TrustworthyRagError, match="Only the summary"):
            read()
