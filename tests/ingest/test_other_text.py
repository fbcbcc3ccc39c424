"""Files whose names give no format."""

import random

import pytest

from support.reading_checks import PLANTED, hidden, only, place, read, refusal, texts
from support.sample_files import deck, mail, parquet, pdf, saved, zip_of
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.files import read_uploads

TEXT = "Passwords\n\nYour password: choose a long one.\nSet API_KEY=$KEY and token = read_token(2)."
TEXT += "\nSend Authorization: Bearer YOUR_ACCESS_TOKEN_HERE, as sk-learn-2-examples-and-recipes does."


@pytest.mark.parametrize("name", ["README", "notes.adoc", "v1.2 release", "a.log", "a.yaml", "a.py", "environment.org"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_is_read_whatever_its_name(name, encoding):
    document = only(name, TEXT.encode(encoding))
    assert (document.text, place(document, "Your").line) == (TEXT, 3)


@pytest.mark.parametrize(
    ("name", "text", "heading"),
    [
        ("keys.rst.txt", "Keys\n====\n\nRotate them.", "Keys"),
        ("KEYS.MD.TXT", "# Keys\n\nRotate them.", "Keys"),
        ("keys.csv.txt", "# Keys\n\nRotate them.", None),
    ],
)
def test_a_source_that_sphinx_published_is_read_in_its_markup(name, text, heading):
    document = only(name, text)
    assert (document.text, place(document, "Rotate").heading) == (text, heading)


def test_what_markup_hides_is_marked():
    assert hidden(only("a.xml", f"<a>Shown.<!-- {PLANTED} --></a>")) == [(f"<!-- {PLANTED} -->", "comment")]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        *((name, "A=1", "keys or passwords") for name in ("a.env", "a.env.bak", "id_rsa", "tls.key", "secrets.yml")),
        *((name, "A=1", "Hidden") for name in (".npmrc", ".aws/config", ".venv/a.py")),
        *((name, "{}", "generated") for name in ("uv.lock", "package-lock.json", "pnpm-lock.yaml", "a.min.js")),
        *((name, "<a/>", "files are not read") for name in ("a.svg", "a.mp4", "a.rtf", "a.mbox", "a.css")),
        *((name, "A=1", "keys or passwords") for name in (".env", ".env.local")),
        ("deploy", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\nAAAA", "key or a password"),
        ("settings.ini", "[db]\npassword = made-up-1", "key or a password"),
        ("run.sh", 'export API_KEY="made-up"', "key or a password"),
        ("a.toml", "url = 'postgres://me:made-up@db/wiki'", "key or a password"),
        ("a.yaml", "password: made-up-1  # for staging", "key or a password"),
        ("a.config", "Server=db;Password=made-up-1;Database=wiki", "key or a password"),
        ("config", "[http]\n\textraheader = AUTHORIZATION: basic bWFkZS11cDptYWRlLXVw", "key or a password"),
        ("a.log", "Signing in with ghp_" + "madeup1" * 5, "key or a password"),
        ("notify", "curl https://hooks.slack.com/services/T0/B0/" + "madeup" * 4, "key or a password"),
        ("program", b"\x7fELF\x02\x01\x01" + bytes(99) + b"Some words in it.", "binary"),
        ("a.dat", random.Random(0).randbytes(999), "binary"),
        ("report", pdf("Use TLS."), "its own extension"),
        ("1700000000.M1", bytes(mail("Café.")), "its own extension"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_secrets_binaries_and_generated_files_are_listed(name, content, cause):
    assert cause in refusal(name, content)


def test_large_files_that_are_not_opened_do_not_stop_a_reading(monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNKNOWN_BYTES", 100)
    monkeypatch.setattr(limits, "MAX_TOTAL_BYTES", 150)
    reading = read_uploads([("a.db", bytes(200)), ("b.mp4", bytes(200)), ("c", b"Use TLS."), (".git", b"gitdir: x")])
    assert (texts(reading), [one.file for one in reading.unread]) == ({"c": "Use TLS."}, ["a.db", "b.mp4"])


def test_a_table_keeps_its_ids_beside_files_that_earlier_releases_did_not_read():
    files = {
        "faq.csv": "text\nUse TLS.",
        "README": "Hello.",
        "a.pptx": saved(deck("Hi.")),
        "b.parquet": parquet(text=["X."]),
    }
    assert set(texts(read("a.zip", zip_of(files)))) == {"2", "README", "a.pptx", "b.parquet#1"}
