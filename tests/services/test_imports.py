"""Sources, and the order of storing, auditing and approving."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from trustworthy_rag import Settings
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.sources import SOURCES
from trustworthy_rag.ingest.sources.paths import Paths
from trustworthy_rag.ingest.sources.postgres import Postgres
from trustworthy_rag.ingest.sources.source import StoredSource, is_uploaded
from trustworthy_rag.ingest.sources.uploads import UploadedFiles
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.services import audits, knowledge_bases
from trustworthy_rag.services.knowledge_bases import Import
from trustworthy_rag.workspace.workspace import Workspace

FORMAT_1 = Path(__file__).parents[1] / "workspace" / "formats" / "1" / "workspace.sql"
BY_KIND = {source.kind: source for source in SOURCES}


def again(stored):
    return BY_KIND[stored.kind](**stored.options)


def test_kinds_are_distinct_and_only_uploads_are_open_to_visitors():
    assert len(BY_KIND) == len(SOURCES)
    assert [source.kind for source in SOURCES if is_uploaded(source)] == ["files", "folder"]


def test_a_secret_or_an_upload_is_never_stored():
    database = Postgres("postgresql://ann:s3cret@db/kb", table="pages")
    assert "s3cret" not in repr(StoredSource.of(database)) + repr(database)
    assert again(StoredSource.of(database)) == Postgres("postgresql://ann@db/kb", table="pages")
    assert StoredSource.of(UploadedFiles((("a.txt", b"Text."),))).options == {}


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"paths": [str(FORMAT_1.parent)], "database": None}, Paths((str(FORMAT_1.parent),))),
        (
            {"paths": [], "database": {"url": "postgresql://db/kb", "table": "pages", "collection": None}},
            Postgres("postgresql://db/kb", table="pages"),
        ),
    ],
)
def test_format_1_keeps_where_a_base_was_read_from(home, origin, source):
    home.mkdir()
    with closing(sqlite3.connect(home / "workspace.sqlite")) as db, db:
        db.executescript(FORMAT_1.read_text(encoding="utf-8"))
        db.execute("UPDATE knowledge_bases SET origin = ?", (json.dumps(origin),))
    assert again(Workspace().bases.named("Park").origin.source) == source


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--table", "pages"], "--table must go with --postgres"),
        (["wiki", "--collection", "pages"], "--collection must go with --postgres or --qdrant or --chroma"),
        (["--qdrant", "store", "--table", "pages"], "--table must go with --postgres"),
        (["wiki", "--postgres", "postgresql://db/kb"], "leave out paths or --postgres"),
        (["postgresql://ann:s3cret@db/kb"], "A database is no path"),
    ],
)
def test_flags_name_exactly_one_source(cli, flags, told):
    done = cli("audit", *flags)
    assert (done.status, told in done.err, "s3cret" in done.err) == (2, True, False)


@pytest.mark.slow
def test_a_stored_source_is_read_again_and_only_an_audited_state_is_approved(models):
    workspace, engine, page = Workspace(), Engine(Settings()), Path("gate.txt")
    page.write_text("The gate opens at six.")
    base = knowledge_bases.create("wiki", workspace)
    audits.audit_stored(base, engine, workspace, Import(Paths(("gate.txt",))))
    audits.approve(base, workspace)

    page.write_text("The gate opens at ten.")
    knowledge_bases.store(base, Import(again(workspace.bases.get(base).origin.source)), engine, workspace)
    with pytest.raises(InputError, match="audit it again"):
        audits.approve(base, workspace)
    assert [one.text for one in workspace.bases.baseline(base)] == ["The gate opens at six."]
    assert len(audits.audit_stored(base, engine, workspace).overview.changes) == 1
