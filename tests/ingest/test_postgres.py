import json
from pathlib import Path
from urllib.parse import quote

import pytest
from llama_index.core.schema import TextNode
from llama_index.core.vector_stores.utils import node_to_metadata_dict

from support.postgres import PASSWORD
from support.servers import free_port
from trustworthy_rag import progress
from trustworthy_rag.audit.changes.compare import compare
from trustworthy_rag.audit.decisions.log import Decision, signed
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.reading import Columns
from trustworthy_rag.ingest.sources.postgres import Postgres
from trustworthy_rag.ingest.sources.records import read_records
from trustworthy_rag.ingest.tables.rows import Row, Rows
from trustworthy_rag.ingest.tables.to_documents import Gathered, gather_rows
from trustworthy_rag.models.judge import judge
from trustworthy_rag.workspace.workspace import Workspace

slow = pytest.mark.slow


def read(database, table=None, collection=None, password=PASSWORD, query=""):
    return Postgres(f"{database.url}?{query}", password or "", table or "", collection or "").read({})


@pytest.mark.parametrize(
    "url",
    [
        "postgresql+psycopg://ann:s3%40cret@db:6024/kb?sslmode=require",
        " postgres://ann@db:6024/kb?password=s3%40cret&sslmode=require",
        "jdbc:postgresql://ann@db:6024/kb?password=s3%40cret&sslmode=require",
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
@pytest.mark.parametrize("query", ["", "transaction_read_only=off", "options=-cdefault_transaction_read_only%3Doff"])
def test_nothing_is_written_even_by_a_view_that_tries(database, query):
    with pytest.raises(InputError, match=r"read-only|read-write"):
        read(database, "writing", query=query)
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


@pytest.mark.parametrize("name", ["sslpassword", "Password", "oauth_client_secret", "api_key"])
def test_no_other_secret_is_kept_in_a_url(name):
    with pytest.raises(InputError, match=name) as refusal:
        Postgres(f"postgresql://ann@db/kb?{name}=hunter2")
    assert "hunter2" not in str(refusal.value)


@slow
@pytest.mark.parametrize(
    ("query", "text", "ignored"),
    [
        ("sslmode=require&channel_binding=require", "TLS: true,", None),
        ("sslmode=require&channelBinding=require&ApplicationName=x", "TLS: true,", None),
        ("connect_timeout=15&keepalives_idle=30&gssencmode=disable&target_session_attrs=any", "TLS: true,", None),
        ("pgbouncer=true&connection_limit=1&schema=public", "TLS: true,", "pgbouncer, connection_limit."),
        ("sslmode=require&supa=base-pooler.x", "TLS: true,", "supa."),
        ("ssl=true&sslmode=disable", "TLS: true,", None),
        ("ssl=require", "TLS: true,", None),
        ("sslmode=no-verify", "TLS: true,", None),
        ("ssl=false", "TLS: false,", None),
        ("app.tenant=north&statement_timeout=9000", "TLS: true, north", None),
        ("options=-c%20app.tenant%3Dsouth", "TLS: true, south", None),
    ],
)
def test_the_urls_that_hosts_hand_out_connect_as_they_ask(database, query, text, ignored):
    reading = read(database, "session", query=query)
    assert [one.text for one in reading.documents] == [text]
    assert [note.rpartition(": ")[2] for note in reading.notes] == [ignored] * bool(ignored)


@slow
def test_the_next_host_of_a_url_is_tried(database):
    url = database.url.replace("@", f"@127.0.0.1:{free_port()},")
    assert len(Postgres(url, PASSWORD, "session").read({}).documents) == 1


@slow
@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ("channel_binding=require&sslmode=disable", "channel binding"),
        ("require_auth=md5", "md5"),
        ("sslrootcert=system", "certificate verify failed"),
        ("sslrootcert=system&sslmode=require", "certificate verify failed"),
        ("sslmode=verify-full", "certificate verify failed"),
        ("sslaccept=strict", "certificate verify failed"),
        ("sslmode=verify_fully", "cannot be verify_fully"),
        ("sslidentity=client.p12", "sslidentity may ask for security"),
        ("chanel_binding=require", "chanel_binding may ask for security"),
    ],
)
def test_security_that_cannot_be_had_is_an_error(database, query, cause):
    with pytest.raises(InputError, match=cause):
        read(database, "session", query=query)


@slow
@pytest.mark.parametrize("query", ["sslrootcert=system", "sslmode=verify-full"])
def test_the_systems_authorities_are_trusted(database, monkeypatch, query):
    monkeypatch.setenv("SSL_CERT_FILE", database.certificate)
    assert read(database, "session", query=query).documents[0].text == "TLS: true,"


@slow
def test_a_llamaindex_row_is_its_text_and_its_metadata(database):
    node = TextNode(text="The gate opens at six.", metadata={"file_name": "gate.md"})
    database.sql("CREATE TABLE data_wiki (id serial PRIMARY KEY, text text, metadata_ json, node_id text, e vector)")
    metadata = json.dumps(node_to_metadata_dict(node, remove_text=True))
    database.sql("INSERT INTO data_wiki VALUES (1, %s, %s, %s, '[1]')", node.text, metadata, node.node_id)
    (document,) = read(database, "data_wiki").documents
    assert (document.id, document.text, document.metadata) == ("1", node.text, node.metadata)


def test_a_baseline_that_has_llamaindexs_node_in_its_text_differs_only_by_real_edits():
    def row(text):
        node = TextNode(text=text, metadata={"page": 3, "summary": "It tells visitors when they can come in by car."})
        return {"id": 1, "text": text, "node_id": node.node_id}, node_to_metadata_dict(node, remove_text=True)

    columns, metadata = row("The toll is 4 euros.")
    rows = Rows((Row(1, columns | metadata),))  # as an earlier release read it
    gather_rows(stored := Gathered(), rows, "data_wiki", "", {}, Columns(("text",), "id"))
    assert "class_name" in stored.documents[0].text

    def changes(text):
        columns, metadata = row(text)
        now = read_records("data_wiki", [columns | {"metadata_": metadata}], {}, "id")
        return [(one.before, one.after) for one in compare(stored.documents, now.documents, judge("cpu"))]

    assert changes("The toll is 4 euros.") == []
    assert changes("The toll is 9 euros.") == [("The toll is 4 euros.", "The toll is 9 euros.")]


@slow
@pytest.mark.parametrize(
    ("table", "columns"),
    [
        ("pgvectorstore", "langchain_id text PRIMARY KEY, content text, langchain_metadata json"),
        ("supabase", "id text PRIMARY KEY, content text, metadata jsonb"),
        ("own_names", 'nr text PRIMARY KEY, "Wording %s" text, langchain_metadata json'),
    ],
)
def test_metadata_never_takes_the_place_of_the_text_or_the_id(database, table, columns):
    text = "The gate by the river opens at six on each working day."
    metadata = {"text": "Gate", "Content": "Hours", "question": "When?", "answer": "Early", "id": "other"}
    database.sql(f"CREATE TABLE {table} ({columns})")
    database.sql(f"INSERT INTO {table} VALUES ('a1', %s, %s)", text, json.dumps(metadata))
    (document,) = read(database, table).documents
    assert (document.id, document.text, {*document.metadata.values()}) == ("a1", text, {*metadata.values()})


@slow
def test_text_that_lies_only_in_the_metadata_is_found(database):
    database.sql("CREATE TABLE vecs (id text PRIMARY KEY, made text, metadata jsonb)")
    database.sql("""INSERT INTO vecs VALUES ('a1', '2020-01-02', '{"text": "It opens at six."}')""")
    assert [one.text for one in read(database, "vecs").documents] == ["It opens at six."]
