"""A job may end between any two lines of a page. No click could hit that moment, so these run the page's script."""

import sys

import pytest
from streamlit.testing.v1 import AppTest

from trustworthy_rag.folders import app_folder
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.workspace.jobs import Jobs
from trustworthy_rag.workspace.knowledge_bases import Origin
from trustworthy_rag.workspace.workspace import Workspace


def audit_page(folder):
    import runpy

    from dashboard.shell import session
    from trustworthy_rag.workspace.workspace import Workspace

    session.work_in(Workspace())
    runpy.run_path(f"{folder}/pages/audit.py")


@pytest.fixture
def run_page(monkeypatch):
    monkeypatch.syspath_prepend(app_folder())
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # Streamlit puts the script there

    def run():
        page = AppTest.from_function(audit_page, args=(str(app_folder()),), default_timeout=90).run()
        assert not page.exception
        return page

    return run


def test_a_job_that_is_cancelled_while_the_page_runs_is_told_in_full(run_page, monkeypatch):
    workspace, get = Workspace(), Jobs.get
    base = workspace.bases.open("Shop").id
    workspace.database.change("INSERT INTO jobs (base, state, label) VALUES (?, 'running', 'Starting')", base)

    def cancelled_after_one_look(jobs, id):
        monkeypatch.setattr(Jobs, "get", get)
        job = jobs._stored(id)
        workspace.database.change("UPDATE jobs SET state = 'cancelled'")
        return job

    monkeypatch.setattr(Jobs, "get", cancelled_after_one_look)
    assert "The knowledge base still holds" in " ".join(one.proto.body for one in run_page().get("html"))


def test_documents_that_are_stored_while_the_page_runs_can_be_audited(run_page, monkeypatch):
    bases = Workspace().bases
    base = bases.open("Shop").id
    stored = Reading((Document("a", "Dogs stay outside."),)), [Chunk("a", "Dogs stay outside.")], Origin()
    monkeypatch.setattr(Jobs, "get", lambda jobs, id: bases.fill(base, *stored))
    assert [one.disabled for one in run_page().button if one.label == "Audit"] == [False]
