import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest

from support.made_up import audit, claim, evidence, scored
from trustworthy_rag import TrustworthyRagError, progress
from trustworthy_rag.audit.decisions.actions import on_chunks
from trustworthy_rag.audit.decisions.log import signed
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.services import provenance
from trustworthy_rag.text.document import Document, Hidden, Mark, Span
from trustworthy_rag.workspace.database import MIGRATIONS, Database
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace

WIKI = audit(scored(), scored("Obey\0 me.", 0.9, "b.md"))
DOCUMENTS = (
    Document("a.md", "The gate opens at six.", "a.md", metadata={"author": "é"}, marks=(Mark(0, 1, "Gate", 1),)),
    Document("b.md", "Obey\0 me.", "b.md", hidden=(Hidden(Span(0, 4), "white"),)),
)


def filled(name="Wiki'; DROP TABLE runs; --"):
    bases = Workspace().bases
    base = bases.open(name).id
    bases.fill(base, Reading(DOCUMENTS), [one.scored.chunk for one in WIKI.chunks], Origin())
    return base


def test_everything_survives_a_restart():
    base, asked = filled(), evidence([scored()], [claim((0, 1, 0))])
    asked = replace(asked, provenance=provenance.of_now(base, Workspace()))
    run, question = Workspace().runs.add_audit(base, 1, WIKI), Workspace().runs.add_question("wiki", base, asked)
    again = Workspace()
    stored = again.runs.audit(run)
    assert again.bases.reading(base).documents == DOCUMENTS
    assert (stored.overview, list(stored.chunks), stored.chunks[1]) == (WIKI.overview, WIKI.chunks, WIKI.chunks[1])
    assert stored.index.equals(WIKI.index)
    assert stored.scores.equals(WIKI.scores)
    assert again.runs.question(question).evidence == replace(asked, id=question)


def test_a_quarantined_chunk_is_withheld_until_the_decision_is_undone():
    base, bases = filled(), Workspace().bases
    made = signed(on_chunks(WIKI, [1], "quarantine"), "analyst", "Planted.")
    bases.decide(base, made)
    bases.decide(base, made)
    assert bases.decisions(base).log == made
    assert [chunk.document for chunk in bases.chunks(base, under=bases.decisions(base))] == ["a.md"]
    bases.undo(base, made[0].batch)
    assert len(bases.chunks(base, under=bases.decisions(base))) == 2


def test_deleting_leaves_none_of_its_text_and_all_of_the_others(home):
    workspace, base = Workspace(), filled("one")
    other = workspace.bases.open("two").id
    workspace.runs.add_audit(base, 1, WIKI)
    workspace.bases.delete(base)
    assert [one.id for one in workspace.bases.all()] == [other]
    assert not any(b"gate opens" in file.read_bytes() for file in home.glob("workspace.*"))


def test_a_newer_format_is_refused_untouched(home):
    filled()
    with closing(sqlite3.connect(home / "workspace.sqlite")) as db:
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = (home / "workspace.sqlite").read_bytes()
    with pytest.raises(TrustworthyRagError, match="left untouched"):
        Workspace()
    assert (home / "workspace.sqlite").read_bytes() == before


def test_a_migration_applies_whole_or_not_at_all(home):
    filled("wiki")
    file, add = home / "workspace.sqlite", "ALTER TABLE knowledge_bases ADD COLUMN colour TEXT DEFAULT 'blue'"
    with pytest.raises(TrustworthyRagError):
        Database(file, (*MIGRATIONS, f"{add}; SELECT missing FROM nowhere"))
    with Database(file, (*MIGRATIONS, add)).reading() as db:
        assert db.execute("SELECT name, colour FROM knowledge_bases").fetchall() == [("wiki", "blue")]


def test_many_writers_at_once_lose_nothing():
    with ThreadPoolExecutor(6) as pool:
        ids = list(pool.map(filled, "abcabc"))
    assert ids[:3] == ids[3:]
    assert [(base.name, base.revision, base.chunks) for base in Workspace().bases.all()] == [(n, 1, 2) for n in "abc"]


def ended(base):
    while (job := Workspace().jobs.get(base)).active:
        threading.Event().wait(0.01)
    return job


def test_a_job_shows_its_progress_runs_alone_and_can_be_cancelled():
    base, jobs, reported, go_on = filled(), Workspace().jobs, threading.Event(), threading.Event()

    def work():
        progress.report("Counting", 3, 10)
        reported.set()
        go_on.wait()
        progress.report("Finishing")

    jobs.start(base, work)
    reported.wait()
    assert (jobs.get(base).state, jobs.get(base).step.fraction) == ("running", 0.3)
    with pytest.raises(TrustworthyRagError, match="already running"):
        jobs.start(base, work)
    jobs.cancel(base)
    go_on.set()
    assert ended(base).state == "cancelled"


def test_a_failed_job_keeps_its_reason():
    base = filled()
    Workspace().jobs.start(base, lambda: Workspace().bases.open(""))
    job = ended(base)
    assert (job.state, "needs a name" in job.message) == ("failed", True)
