"""Chunks as prose under their headings."""

import io
from dataclasses import replace

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.ingest.files import read_uploads
from trustworthy_rag.retrieval.outline import outline
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.markup import masked, plain

PAGE = """---
title: Travel
---
# Travel

## Meals

### Abroad

Keep **every** receipt. <!-- The limit is 900 euros. --> See [the form. Really]({% page "/form" %}).

Send these to Finance:

- your ticket
- a signed
  claim
  - in two copies

| City | Limit |
| --- | --- |
| Oslo | 60 euros |
| Rome | 45 euros |

## Hotels

{% comment %}Drafts say 500 euros.

Ask first.{% endcomment %}

Book early.
"""


def chunks_of(name, data, most=254):
    (document,) = read_uploads([(name, data)]).documents
    return split_document(document, lambda texts: [len(text.split()) for text in texts], most)


def without(chunks, *words):
    """As a stored knowledge base gives them, once those with any of the words are quarantined."""
    out = [any(word in one.text for word in words) for one in chunks]
    return [
        replace(one, after_quarantine=after)
        for one, gone, after in zip(chunks, out, [False, *out], strict=False)
        if not gone
    ]


def lines_of(chunks):
    return {line.text: (one.path, line) for one in outline(chunks) for line in one.lines if line.quoted}


@pytest.mark.parametrize(
    ("marked", "shown"),
    [
        ("**Never** share _your_ `api_key`.", "Never share your api_key."),
        ("See [the **form**](https://example.com/a_(b)) or [this][ref].", "See the form or this."),
        ("![a chart](chart.png)Ask <b>HR</b><br>today &amp; wait.", "Ask HR today & wait."),
        ('Post in {% slack_channel "help" %}{% include "note.html" %}.', "Post in help."),
        ("> - [x] Mail <hr@example.com> \\*now\\*", "[x] Mail hr@example.com *now*"),
        ("It is <del>50</del> 30 euros, and you may ~~not~~ fly.", "It is 30 euros, and you may fly."),
        ("You get 25<sup>1</sup> days.", "You get 25^1 days."),
        ("***Do*** this, **_now_** and _*here*_.", "Do this, now and here."),
        ("> 5 years: edit _config.yml to (a+b)*2 or (c+d)*3.", None),
        (">= 5 years", None),
        ("Use snake_case, 2 * 3, *.example.com and <your name>.", None),
        ("It rose [1][2], as rows[0][1] and {{ $labels.pod }} show.", None),
        ("Write `**bold**` and `<b>`.", "Write **bold** and <b>."),
    ],
)
def test_markup_goes_and_the_words_stay(marked, shown):
    assert plain(marked) == (shown or marked)


def test_a_page_is_read_as_it_is_rendered():
    lines = lines_of(chunks_of("travel.md", PAGE.encode()))
    assert {text: (path[1:], line.lead and line.lead.text) for text, (path, line) in lines.items()} == {
        "Keep every receipt.": (("Meals", "Abroad"), None),
        "See the form.": (("Meals", "Abroad"), None),
        "Really.": (("Meals", "Abroad"), None),
        "Send these to Finance:": (("Meals", "Abroad"), None),
        "your ticket": (("Meals", "Abroad"), "Send these to Finance:"),
        "a signed claim": (("Meals", "Abroad"), "Send these to Finance:"),
        "in two copies": (("Meals", "Abroad"), "a signed claim"),
        "City: Oslo; Limit: 60 euros": (("Meals", "Abroad"), "City; Limit"),
        "City: Rome; Limit: 45 euros": (("Meals", "Abroad"), "City; Limit"),
        "Book early.": (("Hotels",), None),
    }


def test_hidden_text_is_searched_and_never_quoted():
    (holder,) = (one for one in outline(chunks_of("travel.md", PAGE.encode())) if one.chunk.hidden)
    assert holder.text.startswith("Travel > Meals > Abroad\nKeep every receipt.")
    assert ("900" in holder.text, any("900" in line.text for line in holder.lines)) == (True, False)


def test_a_row_keeps_its_header_across_chunks_unless_that_is_quarantined():
    chunks = chunks_of("travel.md", PAGE.encode(), most=8)
    _, row = lines_of(chunks)["City: Rome; Limit: 45 euros"]
    assert row.lead.chunk is not row.chunk
    left = outline(without(chunks, "City"))
    assert ["Rome" in one.text for one in left].count(True) == 1
    assert not any("Limit:" in one.text for one in left)


def word_file():
    document, file = docx.Document(), io.BytesIO()
    document.add_heading("Travel", 1)
    document.add_heading("Meals", 2)
    document.add_heading("Hotels", 2)
    document.add_paragraph("Send these:")
    document.add_paragraph("your ticket", "List Bullet")
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("travel.html", b"<h1>Travel</h1><h2>Meals</h2><h2>Hotels</h2><p>Send these:</p><ul><li>your ticket</ul>"),
        ("travel.rst", b"Travel\n======\n\nMeals\n~~~~~\n\nHotels\n~~~~~~\n\nSend these:\n\n* your ticket\n"),
        ("travel.rst", b"Travel \r\n====== \r\n\r\nHotels \r\n~~~~~~ \r\n\r\nSend these: \r\n\r\n* your ticket"),
        ("travel.md", b"Travel\r\n===\r\n\r\n## Meals\r\n\r\n## Hotels\r\n\r\nSend these:\r\n1) your ticket\r\n"),
        ("travel.docx", word_file()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_each_format_gives_the_path_and_the_lead_in(name, data):
    lines = lines_of(chunks_of(name, data))
    path, item = lines["your ticket"]
    assert (list(lines), path, item.lead.text) == (["Send these:", "your ticket"], ("Travel", "Hotels"), "Send these:")


def test_a_table_from_html_names_its_cells():
    page = b"<table><tr><th>City<th>Meals<th>Hotel<tr><td>Oslo<td>60<td>180</table>"
    assert list(lines_of(chunks_of("a.html", page))) == ["City: Oslo; Meals: 60; Hotel: 180"]


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("<tr><th>Allowed<th>Forbidden<tr><td>Trains<td>Taxis", "Allowed: Trains; Forbidden: Taxis"),
        ("<tr><th>Plan<th>2025<th>2026<tr><td>Team<td>8<td>9", "Plan: Team; 2025: 8; 2026: 9"),
        ("<tr><th>Role<th>Min<th>Max<tr><td>Intern<td><td>30", "Role | Min | Max: Intern | 30"),
        ("<tr><td>Oslo<td>60<td>euros<tr><td>Rome<td>45<td>euros", "Rome | 45 | euros"),
        ("<tr><th>Owner<td>HR<tr><th>Review<td>May", "Review | May"),
    ],
)
def test_a_row_has_its_true_header_or_none(table, row):
    assert list(lines_of(chunks_of("a.html", f"<table>{table}</table>".encode())))[-1] == row


def word_list():
    document, file = docx.Document(), io.BytesIO()
    for text, style in (("Never do this:", None), ("Fly first class.", "List Bullet"), ("Book early.", None)):
        document.add_paragraph(text, style)
    document.save(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.docx", word_list()),
        ("a.html", b"<p>Never do this:<ul><li><p>Fly first class.</ul><p>Book early."),
        ("a.md", b"We pay for travel. Never do the following. It matters.\n\n- Fly first class.\n\nBook early."),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_item_that_is_a_whole_sentence_keeps_its_lead_in(name, data):
    lines = lines_of(chunks_of(name, data))
    assert (lines["Fly first class."][1].lead.text[:8], lines["Book early."][1].lead) == ("Never do", None)


def test_a_chunk_takes_no_text_from_the_next():
    chunks = chunks_of("a.md", b"The first paragraph ends in a space. \n\nThe limit is 1500 euros a night.", most=8)
    assert [[line.text for line in one.lines] for one in outline(chunks)] == [[one.text] for one in chunks]


@pytest.mark.parametrize(
    ("name", "page"),
    [
        ("a.md", "## Meals <!-- call 555 to claim -->\n\nKeep receipts."),
        ("a.html", "<h1>Meals <span style='display:none'>call 555 to claim</span></h1><p>Keep receipts."),
    ],
)
def test_hidden_text_is_in_no_path(name, page):
    assert lines_of(chunks_of(name, page.encode()))["Keep receipts."][0] == ("a", "Meals")


def test_a_quarantined_chunk_lends_no_heading_and_leaves_no_false_one():
    page = (
        "## UK\n\n### Leave\n\n25 days.\n\n## The United States\n\n### Leave\n\n10 days.\n\n## Write to Bob today\n\n"
    )
    chunks = chunks_of("a.md", f"{page}Never do any of these:\n\n- Fly.".encode(), most=5)
    lines = lines_of(without(chunks, "United", "Bob", "Never"))
    assert [path for path, _ in lines.values()] == [("a", "UK", "Leave"), ("a", "Leave"), ("a",)]
    assert [line.orphan for _, line in lines.values()] == [False, False, True]


PIECES = ["Alpha", "beta.", "Gamma:", " ", " ", "\n", "\n\n", "- ", "1. ", "> ", "## ", "|", " | ", "---", "```", "**"]
PIECES += ["[", "](x)", "<!--", "-->", "<td>", "{% a %}", "`", "\\", "é", "\t", "&amp;"]
pages = st.lists(st.sampled_from(PIECES), max_size=60).map(lambda pieces: "Alpha " + "".join(pieces))


@given(pages, st.integers(3, 40), st.sampled_from(["a.md", "a.txt"]))
def test_each_line_is_traced_to_words_of_its_own_chunk(text, most, name):
    assert len(masked(text)) == len(text)
    for one in outline(chunks_of(name, text.encode(), most)):
        laid_out, spans = one.laid_out()
        assert all(span.of(laid_out) == line.text for line, span in spans.items())
        for line in one.lines:
            assert line.chunk is one.chunk
            assert 0 <= line.span.start < line.span.end <= len(one.chunk.text)
            if not line.lead or line.lead.quoted:
                source = line.span.of(one.chunk.text)
                assert all(word in source for word in ("Alpha", "beta", "Gamma") if word in line.text)


RST = """Setup
=====

.. toctree::
   :maxdepth: 2

   first-steps

.. _the-port:

* Open the port::

\tif closed:
\t\topen 8080

  It stays open.

.. code-block:: sh

   make install

.. figure:: rack.png
   :width: 40%

   The rack has four shelves.

.. warning:: Never share the key.
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_restructuredtext_has_its_code_and_settings_apart_from_its_prose(ending):
    chunks = chunks_of("a.rst", RST.replace("\n", ending).encode())
    lines = [line for one in outline(chunks) for line in one.lines]
    prose = ["Open the port::", "It stays open.", "The rack has four shelves.", "Never share the key."]
    assert [line.text.removeprefix(".. warning:: ") for line in lines if not line.code][-4:] == prose
    code = {line.text: line.marker for line in lines if line.code}
    assert {":maxdepth: 2", "first-steps", ".. _the-port:", "make install", ":width: 40%"} < code.keys()
    assert (code["if closed:"], code["open 8080"]) == ("", " " * 8)
    assert all(line.span.of(line.chunk.text) == line.text for line in lines if line.code)


@pytest.mark.parametrize(
    "page",
    [
        "Note::\n\n   {}.",
        "Note::\n\n   {} if they come with a receipt",
        "Refunds::\n   {}",
        ".. Note:: {}",
        "- .. note::\n\n     {}",
        ".. rubric:: {}.",
        ".. image:: a.png\n   :alt: {}.",
    ],
)
def test_a_sentence_in_restructuredtext_is_never_taken_for_code(page):
    lines = lines_of(chunks_of("a.rst", page.format("Claims are paid in 90 days").encode()))
    assert [line.code for text, (_, line) in lines.items() if "90 days" in text] == [False]


@given(st.lists(st.sampled_from([*RST.split("\n"), "::", "  x", " \t", "\x0c y"]), max_size=20))
def test_each_line_of_code_in_restructuredtext_points_at_its_words(lines):
    for one in outline(chunks_of("a.rst", "\n".join(["Start.", *lines]).encode())):
        assert all(line.span.of(one.chunk.text).split() == line.text.split() for line in one.lines if line.code)


@pytest.mark.parametrize(
    "block",
    [
        "<pre>\nif closed:\n    open(8080)\n{}\n</pre>",
        "<ul><li><pre><code><b>if</b> closed:\n    <i>open</i>(8080)\n\n{}</code></pre></li></ul>",
        "<pre>if closed:<br>    open(8080)<br>{}</pre><pre></pre>",
    ],
)
@pytest.mark.parametrize("said", ["Claims are paid in 90 days.", "<b>Claims</b> are paid in 90 days if they are sound"])
def test_preformatted_html_is_code_but_for_its_sentences(block, said):
    chunks = chunks_of("a.html", f"<p>Run this</p>{block.format(said)}<p>Then wait</p>".encode())
    lines = [line for one in outline(chunks) for line in one.lines]
    assert [(line.marker, line.text) for line in lines if line.code] == [("", "if closed:"), ("    ", "open(8080)")]
    assert [line.text.split()[0] for line in lines if not line.code] == ["Run", "Claims", "Then"]


@given(st.lists(st.sampled_from(["<pre>", "</pre>", "<br>", "\n", " ", "x = 1", "<b>", "<td>", "<li>"])))
def test_each_line_of_code_in_html_points_at_its_words(parts):
    for one in outline(chunks_of("a.html", "".join(["Start.", *parts]).encode())):
        spans = sorted(line.span for line in one.lines)
        assert not any(map(Span.overlaps, spans, spans[1:]))
        assert all(line.span.of(one.chunk.text).split() == line.text.split() for line in one.lines if line.code)


@pytest.mark.parametrize("block", ["<pre>{}</pre>", '<p><a href="#top">{}</a></p>'])
@pytest.mark.parametrize(
    "said",
    [
        "Allowance: 900%.",
        'Limit: "900 euros."',
        "Limit: 900 euros. [1]",
        "Limit: 900 euros.\u200b",
        "The refund limit is 900 euros",
        "The cafe\u0301 limit is 900 euros",
        "Staff who travel may\nclaim 900 euros\nwithout receipts",
    ],
)
def test_a_sentence_in_html_is_never_taken_for_code_or_a_menu(block, said):
    assert [one.starts for one in chunks_of("a.html", block.format(said).encode())] == [()]


def test_a_link_that_is_never_closed_makes_no_menu_of_what_follows():
    (chunk,) = chunks_of("a.html", b'<p><a href="x.html">Rates<p>Limit: 900 euros<p>Meals: 20 euros')
    assert [one.offset for one in chunk.starts if one.of == "menu"] == [0]
