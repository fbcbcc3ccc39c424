"""A picture that is inlined as base64 is no text, and no place to hide any."""

import base64
import json
import random
import textwrap
import zipfile
from dataclasses import replace
from pathlib import Path

import pytest

from support.reading_checks import PLANTED, hidden, only, read
from trustworthy_rag.ingest.formats import pictures
from trustworthy_rag.ingest.formats.pictures import with_pictures

PNG = b"\x89PNG\r\n\x1a\n" + random.Random(0).randbytes(60_001)
SVG = b'<?xml version="1.0"?><svg><path d="' + b"M 10 20 L 30.5 40 " * 3000 + b'"/></svg>'


def inlined(data, more=""):
    return f"data:image/png;base64,{base64.b64encode(data).decode()}{more}"


@pytest.mark.parametrize("data", [PNG, SVG, b"\xff\xd8\xff" + PNG, b"GIF89a" + bytes(9000)], ids=range(4))
@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.md", "See ![the gate]({}) here."),
        ("a.md", "See ![][image1]\n\n[image1]: <{}>"),
        ("a.mdx", '<img src="{}"/> See here.'),
        ("a.rst", ".. image:: {}\n\nSee here."),
        ("a.txt", "See {}\nhere."),
        ("a.csv", "id,text\n1,\"<p>See <img src='{}'> here.</p>\""),
        ("a.jsonl", '{{"text": "See here.", "logo": "{}"}}'),
    ],
)
def test_a_short_name_stands_for_it(name, page, data):
    reading = read(name, page.format(inlined(data)))
    [document] = reading.documents
    [(stand_in, source)] = document.pictures.items()
    assert (len(stand_in), source, reading.unread, pictures.NOTE in reading.notes) == (20, inlined(data), (), True)
    assert len(repr(replace(document, pictures={}))) < 1500
    assert ("See" in document.text, stand_in in document.text, "here" in document.text) == (True, True, "here" in page)


@pytest.mark.parametrize("width", [76, 10**6])
def test_what_follows_it_keeps_its_place(width):
    code = "\n".join(textwrap.wrap(inlined(PNG[:3000]), width))
    page = f'# A\n\n<img src="{code}">\nNext.\n\n# B\n\n<!-- {PLANTED} -->'
    document = only("a.md", page)
    assert hidden(document) == [(f"<!-- {PLANTED} -->", "comment")]
    places = [document.place_at(document.text.index(text)) for text in ("Next.", "<!--")]
    assert [(one.heading, one.line - code.count("\n")) for one in places] == [("A", 4), ("B", 8)]
    assert (len(document.text) < 150, with_pictures(document.text, document.pictures)) == (True, page)


@pytest.mark.parametrize(
    "more",
    [
        *("A" * offset + base64.b64encode(f"\0{PLANTED}\0".encode()).decode() for offset in range(4)),
        "9" + PLANTED[:-1].replace(" ", "+"),
        "9" + PLANTED[:-1].title().replace(" ", ""),
    ],
    ids=range(6),
)
def test_a_passage_inside_it_is_read(more):
    assert PLANTED[:50].lower() in only("a.md", f"![]({inlined(PNG, more)})").text.lower()


def test_what_only_calls_itself_a_picture_stays_text():
    page = f"![]({inlined(PLANTED.encode())})"
    assert (only("a.md", page).text, read("a.md", page).notes) == (page, ())


@pytest.mark.slow
def test_an_audit_sees_one_chunk_and_the_cleaned_copy_keeps_the_picture(models, cli):
    Path("wiki").mkdir()
    Path("wiki/a.md").write_text(page := f"The north gate opens at six.\n\n![The gate]({inlined(PNG)})\n")
    Path("wiki/b.jsonl").write_text(json.dumps(row := {"text": f"The ferry is free. <img src='{inlined(PNG)}'>"}))
    ran = cli("audit", "wiki", "--name", "wiki", "--approve", "--format", "json", "--cleaned", "clean.zip")
    assert (ran.status, ran.json()["summary"]["chunks"]) == (0, 2)
    with zipfile.ZipFile("clean.zip") as cleaned:
        assert (cleaned.read("a.md").decode(), json.loads(cleaned.read("b.jsonl"))) == (page, row)


@pytest.mark.slow
def test_a_baseline_that_holds_the_picture_as_text_shows_no_change(models, cli, monkeypatch):
    Path("a.md").write_text(f"The north gate opens at six.\n\n![The gate]({inlined(PNG[:300])})\n")
    with monkeypatch.context() as as_an_earlier_release:
        as_an_earlier_release.setattr(pictures, "without_pictures", lambda document: document)
        cli("audit", "a.md", "--name", "wiki", "--approve")
    for update in ([], ["a.md"]):
        assert cli("audit", *update, "--name", "wiki", "--format", "json").json()["changes"] == []
