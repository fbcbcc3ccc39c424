import re

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

from support.history import of_each_kind, store
from support.made_up import claim, evidence, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.reports import markdown
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.audits import audit_report
from trustworthy_rag.verdict.result import judge

PIECES = [*"`|\\*_~[]()<>!#@$:.-+=& \n“”", "```", "1", "a", "www", "com", "http://", "&lt;", "<b>", "![a](b)", "GH-"]
HOSTILE = "![a](http://example.com/p) <img src=x> @all #1 www.example.com :x: $a$ | `` ` **b** a@example.com"
# What GitHub or a chat would act on in running text, beyond CommonMark.
ACTIVE = re.compile(r"[@#$<>\[\]*_~`|\\&]|\w\.[a-z]|://|:\w+:|GH-\d")
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join).filter(str.strip)


def rendered(text):
    return LexborHTMLParser(MarkdownIt().enable(["table", "strikethrough"]).render(text)).body


def outside_code(page):
    for code in page.css("code"):
        code.replace_with(" ")
    return page.text()


@given(hostile)
@example("1. a")
@example("1)")
@example("+ a")
@example("a ` b `` c")
@example("(``)")
def test_any_text_is_shown_as_it_is_and_nothing_in_it_acts(text):
    for shown, tags in ((markdown.text(text), {"p"}), (markdown.heading(2, text), {"h2"})):
        page = rendered(shown)
        assert page.text().split() == text.split()
        assert {one.tag for one in page.css("*")} - {"body", "code"} == tags
        assert not ACTIVE.search(outside_code(page))


@given(hostile)
@example("a\\|@b")
def test_a_cell_stays_one_cell(text):
    cells = rendered(markdown.table(("A", "B"), [(text, "end")])).css("td")
    assert [cell.text().split() for cell in cells] == [text.replace("|", "｜").split(), ["end"]]


def test_plain_words_stay_plain_and_a_fence_stays_short():
    plain = "It's 4.50 (or 12%), from 2026-03-01 at 09:30: “well-known” café."
    assert markdown.text(plain) == plain
    assert markdown.text("See (a.md), @ada.") == "See (`a.md), @ada`."
    assert "`" * 22 not in markdown.text("`" * 2000)


def test_an_outline_keeps_the_nesting_of_its_lines():
    lines = ["Passages:", "  a.md", "      Why.", "        > A quote.", "  b.md", "The end."]
    assert markdown.outline(lines) == "Passages:\n\n- `a.md`\n  - Why.\n    - > A quote.\n- `b.md`\n\nThe end."


@pytest.mark.parametrize("kind", ["answer", "audit", "overview"])
def test_a_report_has_no_link_image_or_mention(kind, cli):
    made = of_each_kind(scored(HOSTILE, 0.9, HOSTILE), name=HOSTILE + "{}", unread=(Unread(HOSTILE, HOSTILE),))
    result = judge(evidence([scored(HOSTILE, 0.9, HOSTILE)], [claim((0, 1, 0))], answer=HOSTILE), Profile())
    store(HOSTILE[:80], made)
    page = rendered(
        {
            "answer": lambda: answers_report("markdown", [result, result], made.overview.unread),
            "audit": lambda: audit_report("markdown", Review(made, Profile(), Decisions()), "everything"),
            "overview": lambda: cli("overview", "--format", "markdown").out,
        }[kind]()
    )
    assert page.css("a, img, pre, em, s") == []
    assert "<img src=x> @all" in page.text()
    assert not ACTIVE.search(outside_code(page))
