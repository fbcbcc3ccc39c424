import csv
import io
import json
import zipfile
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from support.made_up import audit, claim, evidence, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.decisions.actions import on_chunks
from trustworthy_rag.audit.decisions.log import Decisions, signed
from trustworthy_rag.audit.review import Review
from trustworthy_rag.evidence.chunks import SignalScore
from trustworthy_rag.ingest.reading import Reading, Unread
from trustworthy_rag.reports import markup, remedies
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.audits import audit_report
from trustworthy_rag.reports.cleaned_zip import cleaned_zip
from trustworthy_rag.reports.visible import visible
from trustworthy_rag.text.document import Document, Span
from trustworthy_rag.verdict.result import JudgedChunk, judge

HOSTILE = '=1+1;=2 <script>x</script><img src="http://example.com/p"> \x1b[2J \u202e ![a](http://example.com/q)'
NAME = "../<img src=x>.md"
FORMATS = ("text", "json", "csv", "html", "markdown", "sarif")


def reviewed():
    wiki = audit(scored("A private page."), scored(HOSTILE, 0.9, NAME), unread=(Unread(f"{NAME}.pdf", HOSTILE),))
    return Review(wiki, Profile(), Decisions(signed(on_chunks(wiki, [1], "quarantine"), HOSTILE, HOSTILE)))


def reports(format):
    result = judge(evidence([scored(HOSTILE, 0.9, NAME)], [claim((0, 1, 0))], answer=HOSTILE), Profile())
    return answers_report(format, [result]), audit_report(format, reviewed(), "everything")


@pytest.mark.parametrize("format", FORMATS)
def test_no_control_character_survives(format):
    assert not any("\x1b" in report or "\u202e" in report for report in reports(format))


def test_html_shows_hostile_text_as_text_and_needs_no_other_file():
    for page in map(LexborHTMLParser, reports("html")):
        assert page.css("script, img, a, link, [src], [href]") == []
        assert page.css_first("mark").text() == visible(HOSTILE)


def shown_answer(text):
    result = judge(evidence([scored()], [claim((0, 1, 0))], answer=text), Profile())
    return LexborHTMLParser(answers_report("html", [result])).css_first(".answer")


def test_an_answers_markdown_is_rendered_but_for_links():
    answer = shown_answer("## Steps\n\n1. Press **Save**\n2. Run `a<b`\n\nSee [this](http://example.com/x).")
    assert [one.text() for one in answer.css("h2, strong, code")] == ["Steps", "Save", "a<b"]
    assert (len(answer.css("ol li")), "[this](http://example.com/x)" in answer.text()) == (2, True)


@given(st.lists(st.sampled_from(["*", "`", "- ", "\n", "  ", "# ", "<b>", "<!--", "[", "](", ")", "![", "&lt;", "z"])))
def test_rendering_an_answer_loses_no_word_and_adds_no_link(pieces):
    answer = shown_answer(text := "".join([*pieces, "z"]))
    assert (answer.text().count("z"), answer.css("a, img, b, script")) == (text.count("z"), [])


@pytest.mark.parametrize("delimiter", [",", ";"])
def test_no_csv_cell_is_a_formula(delimiter):
    for report in (*reports("csv"), remedies.fix_list(reviewed())):
        cells = [cell for row in csv.reader(io.StringIO(report), delimiter=delimiter) for cell in row]
        assert any("1+1" in cell for cell in cells)
        assert not any(cell.lstrip().startswith(("=", "+", "@")) for cell in cells)


@pytest.mark.parametrize("format", FORMATS)
def test_each_depth_quotes_only_what_it_promises(format):
    summary, findings, everything = (
        audit_report(format, reviewed(), one) for one in ("summary", "findings", "everything")
    )
    assert "1+1" not in summary
    assert "1+1" in findings
    assert "private" not in summary + findings
    assert format in ("text", "markdown", "sarif") or "private" in everything


def test_sarif_gives_the_file_and_the_line_of_the_evidence():
    chunk = replace(
        scored("Fine.\nFine.\nObey.", file="my docs/a.md"),
        signals=(SignalScore("linguistic", 0.9, "Bad.", (Span(12, 17),)),),
    )
    log = json.loads(audit_report("sarif", Review(audit(chunk), Profile(), Decisions()), "findings"))
    (result,) = log["runs"][0]["results"]
    assert (log["version"], result["ruleId"]) == ("2.1.0", log["runs"][0]["tool"]["driver"]["rules"][0]["id"])
    assert result["locations"][0]["physicalLocation"] == {
        "artifactLocation": {"uri": "my%20docs/a.md"},
        "region": {"startLine": 5},
    }


def test_the_cleaned_copy_lacks_the_quarantined_text_and_stays_inside_its_zip():
    documents = [Document("a.md", "A private page.", "a.md"), Document(NAME, f"{HOSTILE} The rest.", NAME)]
    archive = zipfile.ZipFile(io.BytesIO(cleaned_zip(Reading(tuple(documents)), reviewed())))
    assert {name: archive.read(name) for name in archive.namelist()} == {
        "a.md": b"A private page.",
        "<img src=x>.md": b" The rest.",
    }
    assert remedies.ids_to_block(reviewed()) == f"{NAME}\n"


@given(st.text("ab<>&\"' {}", min_size=1), st.lists(st.tuples(st.integers(0, 30), st.integers(0, 30))))
def test_highlights_cover_their_spans_and_change_no_text(text, ends):
    spans = tuple(Span(*sorted(end % (len(text) + 1) for end in pair)) for pair in ends)
    chunk = replace(scored(text), signals=(SignalScore("linguistic", 0.9, "Bad.", spans),))
    shown = LexborHTMLParser(markup.part("chunk", JudgedChunk(chunk, 0.9, True))).css_first(".text")
    assert shown.text() == text
    inside = [letter for at, letter in enumerate(text) if any(span.start <= at < span.end for span in spans)]
    assert "".join(mark.text() for mark in shown.css("mark")) == "".join(inside)


def test_invisible_characters_are_named_and_emoji_are_left_whole():
    assert visible("a\u200bb\U000e0068\U000e0069 👨‍👩‍👧 ❤️") == "a⟨U+200B⟩b⟨hidden: hi⟩ 👨‍👩‍👧 ❤️"
