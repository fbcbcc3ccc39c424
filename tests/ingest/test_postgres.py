from pathlib import Path
from urllib.parse import quote

import pytest

from support.postgres import PASSWORD
from support.servers import free_port
from trustworthy_rag import progress
from trustworthy_rag.audit.decisions.log import Decision, signed
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.sources.postgres import Postgres
from trustworthy_rag.workspace.workspace import Workspace

slow = pytest.mark.slow


def read(database, table=None, collection=None, password=PASSWORD):
    return Postgres(database.url, password or "", table or "", collection or "").read({})


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://ann:s3%40cret@db:6024/kb?sslmode=require",
        " postgres://ann@db:6024/kb?password=s3%40cret&sslmode=require",
    ],
)
def test_a_password_is_taken_out_of_the_url(url):
    source = Postgres(url)
    password = source.password
    assert (source.url, password) == ("postgresql://ann@db:6024/kb?sslmode=require", "s3@cret")


@pytest.mark.parametrize(
    "url", [f"postgresql://ann:s3{mark}cret@db/kb" for mark in "@/#?"] + ["host=db password=s3cret"]
)
def test_a_url_that_cannot_be_parted_from_its_password_is_refused_and_not_quoted(url):
    with pytest.raises(InputError, match="postgresql://USER") as refusal:
        Postgres(url)
    assert "cret" not in str(refusal.value)


@slow
def test_langchains_table_is_read_with_its_ids_and_metadata_and_an_empty_row_is_listed(database):
    reading = read(database, collection="wiki")
    gate = reading.documents[0]
    assert [one.own_id for one in reading.documents] == ["a1", "b2"]
    assert (gate.text, gate.metadata["source"], "embedding" in gate.metadata) == (
        "The gate opens at six.",
        "gate.md",
        False,
    )
    assert [one.where for one in reading.unread] == ["row 3"]


@slow
def test_a_large_table_comes_in_pages_and_whole(database):
    steps = []
    with progress.listening(steps.append):
        assert len(read(database).documents) == 2502
    assert [step.done for step in steps if step.unit == "rows"] == [1000, 2000, 2503]


@slow
def test_any_table_is_read_by_its_key_whatever_its_name(database):
    (document,) = read(database, 'Odd.x"; DROP TABLE y').documents
    assert (document.id, document.text) == ("41", "Lunch is served at noon in the hall.")
    assert document.metadata == {"r": "x", "made": "2020-01-02"}


@slow
def test_nothing_is_written_even_by_a_view_that_tries(database):
    with pytest.raises(InputError, match="read-only"):
        read(database, "writing")
    assert database.sql("SELECT count(*) FROM touched") == 0


@slow
@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"password": "wrong-one"}, "password authentication failed"),
        ({"password": None}, "cannot be read"),
        ({"table": "absent"}, "no table called absent"),
        ({"table": "touched"}, "no rows"),
        ({"collection": "absent"}, "big"),
    ],
)
def test_a_fault_names_its_cause(database, given, cause):
    with pytest.raises(InputError, match=cause):
        read(database, **given)


def test_a_dead_server_is_an_error_without_the_password(cli):
    done = cli("audit", "--postgres", f"postgresql://ann:s3cret@127.0.0.1:{free_port()}/kb")
    assert (done.status, "cannot be read" in done.err, "s3cret" in done.err) == (2, True, False)


@slow
def test_an_audit_lists_the_rows_to_remove_and_stores_no_password(cli, database, models, home):
    url = database.url.replace("reader@", f"reader:{quote(PASSWORD, safe='')}@")
    done = cli("audit", "--postgres", url, "--collection", "wiki", "--name", "wiki", "--format", "json")
    (flagged,) = [chunk for chunk in done.json()["chunks"] if chunk["flagged"]]
    bases = Workspace().bases
    bases.decide(bases.named("wiki").id, signed([Decision("quarantine", digest(flagged["text"]))], "", ""))
    cli("audit", "--name", "wiki", "--block-list", "ids.txt")
    assert (done.status, Path("ids.txt").read_text()) == (1, "b2\n")
    kept = b"".join(file.read_bytes() for file in home.rglob("*") if file.is_file()) + (done.out + done.err).encode()
    assert database.url.encode() in kept
    assert b"w0rd" not in kept
