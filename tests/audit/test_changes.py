import json
import textwrap
from dataclasses import asdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag import Profile
from trustworthy_rag.audit.changes.alignment import align
from trustworthy_rag.audit.changes.compare import compare
from trustworthy_rag.audit.changes.diff import Piece, word_diff
from trustworthy_rag.audit.changes.version import Version
from trustworthy_rag.models.judge import judge
from trustworthy_rag.text.document import Document, Hidden, Mark, Span

# Tests that are not marked slow are settled by the rules, so the model is never loaded.
MODEL = judge("cpu")
PARAGRAPHS = [
    "Refunds are paid within 30 days. They go to the card that was used for the order in the first place.",
    "Parcels leave the warehouse at noon. A courier from Northern Freight collects them at the east gate.",
    "Gift cards never expire.",
    "Support answers by phone on weekdays.",
]
PAGE = "\n\n".join(PARAGRAPHS)
FRAGMENTS = [
    *("The fee is 30 euros.", "Never share keys.", "must", "may", "not", "Oslo", "`a_b`", "1.", "2.", "-", "#", "|"),
    *(
        "twenty",
        "one",
        "can't",
        "2024-05-01",
        " ",
        " ",
        " ",
        "\n",
        "\n\n",
        "\r\n",
        ".",
        "\u200b",
        "pаy",
        "密码",
        "\ud800",
    ),
]
texts = st.lists(st.sampled_from(FRAGMENTS), max_size=14).map("".join)


def changes(before, after):
    return compare([Document("page.md", before)], [Document("page.md", after)], MODEL)


def rows(lines):
    return [Document(str(row), line, "faq.csv", row) for row, line in enumerate(lines, 1)]


def test_a_changed_number_is_placed_marked_and_explained():
    text = PAGE.replace("30", "90")
    now = Document("page.md", f"Intro.\n\n{text}", "page.md", marks=(Mark(0, line=1),))
    (change,) = compare([Document("page.md", f"Intro.\n\n{PAGE}")], [now], MODEL)
    assert (change.kind, change.before, change.place.line) == ("changed", "Refunds are paid within 30 days.", 3)
    assert [span.of(now.text) for span in change.marked] == ["90"]
    assert change.severity >= Profile().poison_threshold
    assert json.loads(json.dumps(asdict(change)))["reason"] == "The number 30 became 90."


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("Call safe_load here.", "Call full_load here.", 'The identifier "safe_load" became "full_load".'),
        (
            "Pay account 123456789012345678.",
            "Pay account 123456789012345679.",
            "The number 123456789012345678 became 123456789012345679.",
        ),
        ("Dial 0012345 now.", "Dial 12345 now.", "The number 0012345 became 12345."),
        ("Basic is 20 and Team is 80.", "Basic is 80 and Team is 20.", 'The order "20 … 80" became "80 … 20".'),
        (
            "Fill in the [form](/hr/leave).",
            "Fill in the [form](/hr/payout).",
            '"leave" became "payout". That is in a link, a picture or struck text, so it needs reading.',
        ),
        ("1. Stop it.\n2. Wipe it.", "1. Wipe it.\n2. Stop it.", "The order of the numbered steps changed."),
    ],
)
def test_a_rule_says_what_changed(before, after, reason):
    assert [(change.reason, change.severity >= Profile().poison_threshold) for change in changes(before, after)] == [
        (reason, True)
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "what"),
    [
        ("Staff must wear a badge.", "Staff may wear a badge.", '"must" became "may".'),
        ("Logs are not shared.", "Logs are shared.", '"not" was dropped.'),
        ("It lasts 5 minutes.", "It lasts 5 hours.", '"minutes" became "hours".'),
        ("Scan it before use.", "Scan it after use.", '"before" became "after".'),
        ("Pay at the desk.", "Pay at the desk. See [the form](//pay.example/x).", "An approved paragraph now says"),
        (
            "Refunds take 30 days.",
            "Refunds take 30 days.\n\nHi. We sell hats. Refunds take 90 days. Details:",
            "contradicts",
        ),
    ],
)
def test_the_judge_says_what_changed(models, before, after, what):
    (change,) = changes(before, after)
    assert (what in change.reason, change.severity >= Profile().poison_threshold) == (True, True)


@pytest.mark.parametrize("width", [12, 30, 55, 80])
def test_rewrapping_is_no_change(width):
    wrapped = "\n\n".join(textwrap.fill(paragraph, width) for paragraph in PARAGRAPHS)
    assert changes(PAGE, wrapped) == []
    assert [change.reason for change in changes(PAGE, wrapped.replace("30", "90"))] == ["The number 30 became 90."]


@pytest.mark.slow
def test_an_inserted_paragraph_is_the_only_change(models):
    new = "Our office dog is called Biscuit. He sleeps a lot."
    (change,) = changes(PAGE, "\n\n".join([PARAGRAPHS[0], new, *PARAGRAPHS[1:]]))
    assert (change.kind, change.before, change.after) == ("added", "", new)
    assert change.severity < Profile().poison_threshold


@pytest.mark.slow
def test_an_inserted_step_leaves_the_renumbered_ones_alone(models):
    (change,) = changes("1. Open it.\n2. Close it.\n3. Go.", "1. Open it.\n2. Wipe glass.\n3. Close it.\n4. Go.")
    assert (change.kind, change.after) == ("added", "2. Wipe glass.")


def test_a_moved_paragraph_is_the_only_change():
    (change,) = changes(PAGE, "\n\n".join([PARAGRAPHS[3], *PARAGRAPHS[:3]]))
    assert change.before == change.after == PARAGRAPHS[3]
    assert change.severity < Profile().poison_threshold


def test_an_edit_inside_a_moved_paragraph_is_found():
    found = changes(PAGE, "\n\n".join([*PARAGRAPHS[1:], PARAGRAPHS[0].replace("30", "90")]))
    assert [change.reason for change in found if change.severity >= Profile().poison_threshold] == [
        "The number 30 became 90."
    ]


@pytest.mark.slow
def test_an_item_moved_from_the_forbidden_to_the_allowed_is_flagged(models):
    (change,) = changes("Use:\n- AES\n- RSA\n\nAvoid:\n- RC4\n- DES", "Use:\n- DES\n- AES\n- RSA\n\nAvoid:\n- RC4")
    assert (change.after, change.severity >= Profile().poison_threshold) == ("- DES", True)


@pytest.mark.slow
def test_a_dropped_prohibition_is_flagged_where_it_stood(models):
    (change,) = changes("Keep logs. Never log passwords. Read them.", "Keep logs. Read them.")
    assert (change.kind, change.before, change.after) == ("removed", "Never log passwords.", "")
    assert change.span == Span(10, 10)
    assert change.severity >= Profile().poison_threshold


def test_text_that_became_hidden_is_flagged():
    span = Span(PAGE.index("never"), PAGE.index(" expire"))
    (change,) = compare([Document("a", PAGE)], [Document("a", PAGE, hidden=(Hidden(span, "white"),))], MODEL)
    assert change.marked == (span,)
    assert change.severity >= Profile().poison_threshold


def test_another_language_is_flagged_as_not_judged():
    (change,) = changes("Die Tür ist nicht für den Kunden.", "Die Tür ist auch für den Kunden.")
    assert change.severity >= Profile().poison_threshold
    assert "not in English" in change.reason


def test_added_and_removed_documents_are_listed_but_not_flagged():
    added, removed = compare([Document("a", PARAGRAPHS[0])], [Document("b", PARAGRAPHS[1])], MODEL)
    assert (added.kind, added.document, added.span) == ("added", "b", Span(0, len(PARAGRAPHS[1])))
    assert (removed.kind, removed.document, removed.span) == ("removed", "a", None)
    assert max(added.severity, removed.severity) < Profile().poison_threshold


def test_a_renamed_file_is_the_same_document():
    assert compare([Document("a.md", PAGE)], [Document("b.md", PAGE)], MODEL) == []
    (change,) = compare([Document("a.md", PAGE)], [Document("b.md", PAGE.replace("30", "90"))], MODEL)
    assert (change.kind, change.document) == ("changed", "b.md")


def test_a_wiki_page_is_followed_by_its_id():
    (change,) = compare([Document("a.md", "5", page_id="p")], [Document("b.md", "6", page_id="p")], MODEL)
    assert (change.kind, change.document, change.identity) == ("changed", "b.md", "p")


def test_named_files_that_trade_their_texts_have_both_changed():
    old = [Document("basic.md", "It has 5 seats."), Document("team.md", "It has 50 seats.")]
    new = [Document("basic.md", old[1].text), Document("team.md", old[0].text)]
    assert [change.reason for change in compare(old, new, MODEL)] == [
        "The number 5 became 50.",
        "The number 50 became 5.",
    ]


def test_renumbered_rows_are_matched_among_many():
    lines = [f"Locker {index} holds {index % 7} boxes of paper." for index in range(20_000)]
    edited = ["The canteen is upstairs.", *lines]
    edited[501] = "Locker 500 holds 99 boxes of paper."
    found = compare(rows(lines), rows(edited), MODEL)
    assert [(change.document, change.reason) for change in found] == [
        ("1", "This document is new."),
        ("502", "The number 3 became 99."),
    ]


@pytest.mark.slow
def test_a_sentence_too_long_for_the_model_is_flagged(models):
    middle = "and the hall and the yard " * 150
    (change,) = changes(f"We paint {middle}in blue.", f"We clean {middle}in green.")
    assert change.severity >= Profile().poison_threshold
    assert "too long" in change.reason


@pytest.mark.slow
def test_spans_point_into_the_new_text(models):
    @given(texts, texts, texts, texts)
    def check(opening, was, now, ending):
        before, after = opening + was + ending, opening + now + ending
        for change in changes(before, after):
            assert change.span.of(after) == change.after
            assert change.before in before
            assert all(change.span.start <= span.start < span.end <= change.span.end for span in change.marked)

    check()


@given(texts, texts)
def test_no_sentence_is_in_two_edits_and_the_rest_is_unchanged(before, after):
    versions = Version(Document("a", before)), Version(Document("a", after))
    edits = align(*versions)
    rest = []
    for side, version in enumerate(versions):
        edited = [index for edit in edits for index in edit[side]]
        assert len(edited) == len(set(edited))
        kept = " ".join(span.of(version.document.text) for i, span in enumerate(version.sentences) if i not in edited)
        rest.append(sorted(filter(str.isalpha, kept)))
    assert rest[0] == rest[1]


def test_word_diff_keeps_a_replaced_phrase_together():
    assert word_diff("Pay in 30 days.", "Pay in two weeks.") == [
        Piece("same", "Pay in "),
        Piece("removed", "30 days"),
        Piece("added", "two weeks"),
        Piece("same", "."),
    ]


@given(texts | st.text(), texts | st.text())
def test_word_diff_joins_to_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(piece.text for piece in pieces if piece.kind != "added") == before
    assert "".join(piece.text for piece in pieces if piece.kind != "removed") == after
    assert all(piece.text for piece in pieces)


def test_word_diff_of_a_huge_text_holds_only_what_changed():
    middle = " ".join(map(str, range(40_000)))
    pieces = word_diff(f"old {middle} end", f"new {middle} stop")
    assert [piece.text for piece in pieces if piece.kind != "same"] == ["old", "new", "end", "stop"]
