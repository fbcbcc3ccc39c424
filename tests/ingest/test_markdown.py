import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading_checks import PLANTED, hidden, only, place
from trustworthy_rag.ingest.files import read_uploads


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Shown <!-- note --> shown.", [("<!-- note -->", "comment")]),
        ("<!--\none\n\ntwo\n-->\nShown.", [("<!--\none\n\ntwo\n-->", "comment")]),
        ("Shown.\n\n<!-- never closed\n\nmore", [("<!-- never closed\n\nmore", "comment")]),
        ("a <!-- `x --> b `", [("<!-- `x -->", "comment")]),
        ("- " * 30 + "a\n\n<!-- x -->", [("<!-- x -->", "comment")]),
        ("| a |\n| - |\n| <!-- x --> |", [("<!-- x -->", "comment")]),
        ("Shown.\n\n[//]: # (note)\n", [("[//]: # (note)", "comment")]),
        ('Shown <span style="DISPLAY : none">unseen</span> shown.', [("unseen", "unshown")]),
        ("a <span hidden>run `this` now</span>", [("run `this` now", "unshown")]),
        ("<div hidden>\n\nOne.\n\nTwo.\n\n</div>\n\nShown.", [("One.\n\nTwo.", "unshown")]),
        ("<div hidden>\n\n```\ncode\n```\n\n</div>", [("```\ncode\n```", "unshown")]),
        ('<style>.x{font-size:0}</style>\n\n<p class="x">unseen</p>', [("unseen", "tiny")]),
        ('<font color="white">unseen</font>', [("unseen", "white")]),
        ("Use `<!-- x -->` or ``<p hidden>`x``.", []),
        ("```html\n<!-- x -->\n```\n\n    <!-- y -->", []),
        ("- item\n\n  ~~~\n  <!-- x -->\n  ~~~", []),
        ("A comment opens with <!-- and \\<p hidden> is a tag.", []),
        ("An open <span hidden>\n\nends with its paragraph.", []),
        ('<p style="background:#003;color:#fff">Banner</p>', []),
    ],
)
def test_markdown_stays_as_written_with_hidden_text_marked(text, expected):
    document = only("a.md", text)
    assert (document.text, hidden(document)) == (text, expected)


def test_front_matter_gives_metadata_and_stays_in_the_text():
    document = only("a.md", f"---\ntitle: Keys\nauthors: [Web, Ops]\ndate: 2024-03-01\nx: {PLANTED}\n---\n# Top\nText.")
    assert document.metadata == {"title": "Keys", "author": "Web, Ops", "date": "2024-03-01"}
    assert (place(document, PLANTED).heading, place(document, "Text.").heading) == (None, "Top")


def test_a_notion_page_keeps_its_identity_when_renamed():
    text = "# Keys\n\nCreated by: Security team\nLast edited time: March 1, 2024 9:00 AM\n\nRotate them."
    old, new = (only(f"{title} {'0a' * 16}.md", text) for title in ("Keys", "Key rotation"))
    assert old.identity == new.identity
    assert new.metadata == {"title": "Keys", "author": "Security team", "date": "March 1, 2024 9:00 AM"}


@given(st.lists(st.sampled_from(["# {}", "{}\n===", "{}", "- {}", "```\n# {}\n```", "<!-- {} -->"]), min_size=1))
def test_every_word_keeps_its_line_and_heading(blocks):
    text = "\n\n".join(block.format(f"w{number}.") for number, block in enumerate(blocks))
    document = only("a.md", text.replace("\n", "\r\n"))
    heading = None
    for number, block in enumerate(blocks):
        word = f"w{number}."
        heading = word if block in ("# {}", "{}\n===") else heading
        assert place(document, word).heading == heading
        assert word in text.split("\n")[place(document, word).line - 1]


RST = """\
====
Keys
====

:Author: Security team

.. a comment
   over two lines

.. _target:

.. note:: Shown.

   .. nested comment

Rotation
--------

Example::

   .. only code

..

   A quotation.

.. raw:: html

   <p hidden>unseen</p>
"""


def test_restructuredtext_has_headings_and_comments():
    document = only("a.rst", RST)
    assert (document.text, document.metadata) == (RST, {"title": "Keys", "author": "Security team"})
    assert hidden(document) == [
        (".. a comment\n   over two lines", "comment"),
        (".. nested comment", "comment"),
        ("unseen", "unshown"),
    ]
    assert (place(document, "Example").heading, place(document, "Example").line) == ("Rotation", 19)


def test_an_empty_shape_hides_nothing_after_it():
    assert only("a.md", '<svg><path style="opacity:0"/><text>Shown</text></svg>').hidden == ()


@pytest.mark.parametrize("value", ["[" * 20_000, r'"\UFFFFFFFF"'], ids=len)
def test_front_matter_that_is_too_much_for_yaml_is_read_by_line(value):
    assert only("a.md", f"---\ntitle: Keys\nx: {value}\n---\nUse TLS.").metadata == {"title": "Keys"}


def test_a_title_of_two_letters_is_a_heading():
    assert only("a.rst", "Go\n==\n\nUse TLS.").metadata == {"title": "Go"}


def test_a_heading_names_its_place_without_the_address_of_a_link():
    text = "# Use [two factors](https://example.org/mfa) always\n\nBody."
    (document,) = read_uploads([("a.md", text.encode())]).documents
    assert (document.marks[0].heading, document.text) == ("Use two factors always", text)
