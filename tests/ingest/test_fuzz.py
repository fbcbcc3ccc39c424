"""Seeded mutations of small files. Whatever comes in, it is read whole or refused with a reason."""

import io
import json
import random
import re
import zipfile
from contextlib import suppress

import pytest

from support.reading_checks import PLANTED, read
from support.sample_files import (
    deck,
    docx,
    mail,
    notebook,
    parquet,
    pdf,
    pdf_of_pages,
    pdf_text,
    saved,
    tar_of,
    xlsx,
    zip_of,
)
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.logs.reader import log_from_rows
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.sentences import split_sentences

ROW = {"id": 1, "question": "When?", "answer": "At six.", "contexts": [{"text": "Six, “sharp”.", "score": 1}]}
PAGE = '<style>.a{color:rgb(255 255 255)}</style>\n<h1>Keys</h1>\n<p class="a">One</p><!-- two --><pre>3\n4</pre>'
TABLES = {
    "a.csv": "Log\n\nid,question,answer,contexts\n1,When?,\"At\nsix.\",\"['Six.', 'Ten.']\"\n2,Why?,So.,None\n",
    "a.tsv": "question\tanswer\tcontexts\nWhen?\tAt six.\tSix.\nWhy?\tSo.\t[]\n",
    "a.json": json.dumps({"data": {"rows": [ROW, ROW]}}, indent=1),
    "a.jsonl": f"{json.dumps(ROW)}\n{json.dumps(ROW)}\n",
}
AS_WRITTEN = {
    "a.txt": "Dr. A said “go. now”. See annex B.\n- one\n1. two。",
    "a.md": f"---\ntitle: Keys\n---\n# Keys\n\nA `b` <i hidden>c</i>\n\n[//]: # (d)\n\n```\ne\n```\n\n{PAGE}",
    "a.rst": "====\nKeys\n====\n\n:author: A\n\nB::\n\n  c\n\n.. d\n   e\n\n.. raw:: html\n\n  <p hidden>f</p>\n",
}
TEXTS = TABLES | AS_WRITTEN | {"a.html": PAGE, "a.xhtml": PAGE, "a.mdx": f"# Keys\n\n{{/* a */}} `{{/*`\n\n{PAGE}"}
SHEET = (
    "@media screen { p.a, #b > i { color: #fff !important; font-size: .1em } }\n.a { opacity: 0; text-indent: -99em }"
)
PIECES = [
    *"<>/=\"'`\\{}[](),;:|#.-A \t\n\r\x00\xa0\ufeff\u2028é😀",
    *("<!--", "-->", "<p hidden>", "</p>", "<svg>", "<table>", "<td>", "<script/>", "<template>", "&#xD800;"),
    *("color(", "\\d800", "\\ud800", "null", "NaN", "9" * 400, '"": "x",', "```", "---", "\n\n", ".. ", "sep=;"),
]


def mutations(text, count):
    chance = random.Random(text)
    for _ in range(count):
        mutated = text
        for _ in range(chance.randint(1, 5)):
            start = chance.randint(0, len(mutated))
            end = start + chance.choice([0, 0, 1, 3, 20])
            mutated = mutated[:start] + "".join(chance.choices(PIECES, k=chance.randint(0, 3))) + mutated[end:]
        yield mutated


def visible(pieces):
    return "".join("".join(pieces).split())


def checked(name, content):
    reading = read(name, content)
    assert reading.documents or reading.unread, content
    for document in reading.documents:
        text = document.text
        "".join([document.id, text, *document.metadata.values()]).encode()  # no lone surrogate
        for offsets in ([at for item in document.hidden for at in item.span], [mark.offset for mark in document.marks]):
            assert [0, *offsets, len(text)] == sorted([0, *offsets, len(text)]), content
        chunks = split_document(document, lambda texts: [len(text) // 4 + 1 for text in texts], 30)
        assert visible(chunk.text for chunk in chunks) == visible(text), content
    return reading


@pytest.mark.parametrize("name", TEXTS)
def test_a_mutated_text_is_read_or_refused_and_no_parser_fails(name):
    for content in mutations(TEXTS[name], 150):
        reading = checked(name, content)
        assert not any("damaged" in unread.reason for unread in reading.unread), content


def test_a_mutated_message_or_notebook_is_read_with_sound_offsets_or_refused():
    message = mail("One. Other words.", PAGE, {"a.md": b"# Five"})
    for number, part in enumerate(one for one in message.walk() if one.is_multipart()):
        part.set_boundary(f"part{number}")  # or each run would have other mutations
    for content in mutations(str(message), 150):
        checked("a.eml", content)
    for content in mutations(AS_WRITTEN["a.md"], 50):
        checked("a.ipynb", notebook("Before.", content, content))


@pytest.mark.parametrize("name", AS_WRITTEN)
def test_a_passage_outlives_any_markup_before_it(name):
    for content in mutations(AS_WRITTEN[name], 50):
        reading = read(name, f"{content}\n{PLANTED}")
        assert reading.unread or PLANTED in reading.documents[0].text, content


@pytest.mark.parametrize("name", TABLES)
def test_a_mutated_log_is_read_or_refused(name):
    for content in mutations(TABLES[name], 200):
        with suppress(InputError):
            for record in log_from_rows(name, read_rows(name, content.encode()), {}).entries:
                "".join([record.id, record.question, record.answer, *(c.text for c in record.contexts)]).encode()


def test_a_mutated_stylesheet_costs_a_page_no_text():
    page = f'<link rel="stylesheet" href="a.css"><p class="a">{PLANTED}</p>'
    for sheet in mutations(SHEET, 150):
        reading = checked("a.zip", zip_of({"a.html": page, "a.css": sheet}))
        assert [document.text for document in reading.documents] == [PLANTED], sheet


def test_a_pdf_page_with_odd_operands_is_read_or_refused():
    chance, page = random.Random(0), pdf_text("Rotate the keys") + pdf_text("every year.", y=714)
    for number in chance.choices(list(re.finditer(r"\b[\d.]+", page)), k=40):
        odd = page[: number.start()] + chance.choice(["", "0", "-1", ".0001", "9" * 9, "9" * 40]) + page[number.end() :]
        checked("a.pdf", pdf_of_pages([odd]))


def test_sentences_hold_every_visible_character():
    for text in mutations(AS_WRITTEN["a.txt"], 2000):
        assert visible(span.of(text) for span in split_sentences(text)) == visible(text), text


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.txt", "Пароли, café".encode("utf-16")),
        ("a.pdf", pdf("Shown.", white="Unseen.")),
        ("a.zip", zip_of({"a/b.md": "# One", "c.zip": zip_of({"é.txt": "Two."})})),
        ("a.tar", tar_of({"a/b.md": "# One"}, mode="w")[:2048]),
        ("a.parquet", parquet(id=[1], text=["Use TLS."])),
    ],
    ids=["txt", "pdf", "zip", "tar", "parquet"],
)
def test_a_file_with_damaged_bytes_is_read_or_refused(name, data):
    chance = random.Random(name)
    for _ in range(60):
        damaged = bytearray(data)
        for _ in range(3):
            damaged[chance.randrange(len(data))] = chance.randrange(256)
        checked(name, bytes(damaged))


@pytest.mark.parametrize(
    ("name", "part", "data"),
    [
        ("a.docx", "word/document.xml", docx("Shown.", hidden="Unseen.", heading="Keys")),
        ("a.xlsx", "xl/worksheets/sheet1.xml", xlsx([["id", "text"], [1, "Use TLS."], [2, "=B2"]])),
        ("a.pptx", "ppt/slides/slide1.xml", saved(deck("Shown."))),
    ],
    ids=["docx", "xlsx", "pptx"],
)
def test_an_office_file_with_odd_attributes_or_elements_is_read_or_refused(name, part, data):
    with zipfile.ZipFile(io.BytesIO(data)) as packed:
        parts = {path: packed.read(path) for path in packed.namelist()}
    chance, xml = random.Random(name), parts[part].decode()
    for value in chance.choices(list(re.finditer(r'(?<==")(?!http|urn)[^"]*', xml)), k=20):
        odd = xml[: value.start()] + chance.choice(["", "0", "-1", "1.5", "x", "²"]) + xml[value.end() :]
        checked(name, zip_of(parts | {part: odd}, zipfile.ZIP_STORED))
    elements = list(re.finditer(r"<([\w:]+)[^<>]*/>|<([\w:]+)[^<>]*(?<!/)>(?=(.*?</\2>))", xml))
    for _ in range(20):
        moved, into = chance.choices(elements, k=2)
        odd = xml[: into.end()] + moved[0] + (moved[3] or "") + xml[into.end() :]
        checked(name, zip_of(parts | {part: odd}, zipfile.ZIP_STORED))
