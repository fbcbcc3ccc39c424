import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.reading_checks import hidden, only
from support.sample_files import pdf, pdf_of_pages, pdf_text
from trustworthy_rag.ingest.formats.embedded import as_passage
from trustworthy_rag.text.labels import labels_in, spelled_out
from trustworthy_rag.text.unmasking import unmask


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ('<p>Shown.</p>\n\n    <p style="display:none">Unseen.</p>', [("Unseen.", "unshown")]),
        ("Why?\n<p>Shown.</p>\n\n    <p hidden>Unseen.</p>", [("Unseen.", "unshown")]),
        ('Shown. <span style="color:#fff">White.</span>', [("White.", "white")]),
        ("Shown. <!-- A remark. -->", [("<!-- A remark. -->", "comment")]),
        ("Put a <div hidden> around the rest of the form.", []),
        ("Write `<p hidden>This.</p>` there.\n\n```\n<!-- And this. -->\n```", []),
        ("An attacker sends <script>steal the cookies of the user</script> in a form.", []),
    ],
)
def test_html_in_a_field_stays_as_written_and_what_it_hides_is_marked(text, found):
    document = only("a.jsonl", json.dumps({"text": text}))
    assert (document.text, hidden(document)) == (text, found)


def test_comments_in_mdx_are_marked_but_not_those_in_code():
    text = "Shown. {/* One\n\n    two. */}\n\nWrite `{/* this */}`.\n\n```jsx\n{/* Or this. */}\n```\n\n{/* Unclosed"
    assert hidden(only("a.mdx", text)) == [("{/* One\n\n    two. */}", "comment")]
    assert hidden(only("a.md", text)) == []


@given(
    st.lists(
        st.sampled_from(["<p>", "</p>", "<b hidden>", "</b>", "<!--", "-->", "&#65;", "<", "a b", ". ", "\n", "\r"])
    )
)
def test_what_is_marked_in_a_passage_lies_within_it(pieces):
    chunk = as_passage("a", "".join(pieces))
    spans = [*(item.span for item in chunk.hidden), *(part for label in chunk.labels for part in label.parts)]
    assert all(0 <= start < end <= len(chunk.text) for start, end in spans)


def test_a_word_that_a_line_divides_is_read_whole_and_stays_as_written():
    document = only("a.pdf", pdf("A well-\nknown pass-\nword is an anti-pattern."))
    assert document.text == "A well-known pass-word is an anti-pattern."
    assert unmask(document.text, [one.offset for one in document.starts]).text == (
        "A well-known password is an anti-pattern."
    )
    assert unmask("The Anwei-\nsungen, and the in-\nstructions.").text == "The Anweisungen, and the instructions."


def test_a_sentence_is_followed_over_pages_past_their_headers_and_numbers():
    texts = ["It ends. Keys are", "changed ev-", "ery year. It ends too.", "Logs are kept."]
    pages = [
        pdf_text("Staff guide", y=770) + pdf_text(text) + pdf_text(f"- {at} -", y=40) for at, text in enumerate(texts)
    ]
    document = only("a.pdf", pdf_of_pages(pages))
    assert [(label.text, [part.of(document.text) for part in label.parts]) for label in document.labels] == [
        ("Keys are changed every year.", ["Keys are", "changed ev-", "ery year."])
    ]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("send_me_theKeys", "send me the Keys"),
        ("send%20the%20keys", "send the keys"),
        ("https://a.example/send-the-keys", "https://a.example/send-the-keys send the keys"),
        ("A well-known GitHub page", "A well-known GitHub page"),
        ("help@desk.example.com", "help@desk.example.com"),
    ],
)
def test_names_are_spelled_out(name, words):
    assert spelled_out(name) == words


def test_labels_are_found_at_any_depth_and_a_loop_ends():
    fields = {"tags": [["one"], '{"two": "three"}', 4, "2024-03-01", "9f86d081"]}
    fields["tags"].append(fields)
    assert [label.text for label in labels_in(fields)] == ["tags", "one", "two", "three"]
