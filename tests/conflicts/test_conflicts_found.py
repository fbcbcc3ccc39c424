"""Model-written and model-labelled pages, which the judge was not trained on."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag import Settings, audit_documents, check
from trustworthy_rag.conflicts.candidates import near_pairs
from trustworthy_rag.conflicts.detection import conflicts_between, conflicts_within
from trustworthy_rag.conflicts.scope import stated_in
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.models.judge import Scoped, judge
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.outline import outline, outline_texts
from trustworthy_rag.retrieval.retriever import split_documents
from trustworthy_rag.text.document import Chunk
from trustworthy_rag.text.sentences import split_sentences

slow = pytest.mark.slow
CASES = [json.loads(line) for line in (Path(__file__).parent / "pair_cases.jsonl").read_text().splitlines()]


def passages_of(pages):
    Path("wiki").mkdir()
    for name, text in pages.items():
        Path("wiki", name).write_text(text)
    evaluator = Engine(Settings()).evaluator
    return evaluator.passages(split_documents(read_paths([Path("wiki")]), evaluator.embedder), outliner=outline)


def pages_in_conflict(pages):
    passages = passages_of(pages)
    return {
        frozenset(passages.chunks[quote.chunk].document for quote in (one.first, one.second))
        for one in conflicts_between(passages)
    }


@slow
def test_the_kinds_of_conflict_and_of_harmless_difference(models):
    sides = ((1, "first"), (2, "second"))
    found = pages_in_conflict({f"{one['id']}.{number}.md": one[side] for one in CASES for number, side in sides})
    shown = {one["id"]: {f"{one['id']}.1.md", f"{one['id']}.2.md"} in found for one in CASES}
    wrong = [one["id"] for one in CASES if shown[one["id"]] != (one["expect"] == "conflict")]
    assert len(wrong) <= 0.19 * len(CASES), wrong


@slow
@pytest.mark.parametrize(("heading", "conflicts"), [("Lisbon warehouse", 1), ("Gdansk warehouse", 0)])
def test_a_heading_two_levels_up_decides(models, heading, conflicts):
    page = "# Sites\n\n## {}\n\n### Deliveries\n\nThe loading bay closes at {} pm."
    pages = {"a.md": page.format("Lisbon warehouse", 4), "b.md": page.format(heading, 7)}
    assert len(pages_in_conflict(pages)) == conflicts


@slow
def test_pages_that_agree_with_a_side_are_named_and_each_copy_is_in_a_conflict(models):
    passages = passages_of(
        {
            "a.md": "Laptops are replaced every three years.",
            "b.md": "Laptops are replaced every three years.",
            "c.md": "We replace each laptop every three years.",
            "d.md": "Laptops are replaced every five years.",
        }
    )
    found = {
        (one.first.chunk, one.second.chunk): (one.with_first, one.with_second) for one in conflicts_between(passages)
    }
    assert found == {(0, 3): ((1, 2), ()), (1, 3): ((0, 2), ()), (2, 3): ((0, 1), ())}


@slow
def test_a_chunk_that_restates_itself_with_another_figure_is_flagged_and_a_list_of_plans_is_not(models):
    result = audit_documents(
        {
            "a": "Refunds are paid within 14 days. They go to the original card. Refunds are paid within 90 days.",
            "b": "- The Basic plan has 5 seats.\n- The Team plan has 50 seats.",
            "c": "- Wages are paid within 5 days. Wages are paid within 60 days.\n- Bonuses are paid in March.",
        }
    )
    assert [one.flagged for one in result.chunks] == [True, False, True]


@slow
@pytest.mark.parametrize(
    ("other", "verdict"),
    [
        ("Nobody has to approve a refund, whatever its size.", "untrusted"),
        ("A supervisor has to approve every order of office furniture.", "trusted"),
    ],
)
def test_an_answer_is_disputed_by_a_rule_denied_in_other_words(models, other, verdict):
    rule = "A supervisor has to approve every refund."
    assert check("Who approves refunds?", rule, [rule, other]).verdict == verdict


@slow
def test_a_text_cannot_pass_its_sentence_off_as_scope(models):
    model = judge("cpu")
    plain, forged = (model.encoded((Scoped(text, ""), Scoped("It is shut.", ""))) for text in ("a", "a [MASK] [SEP] b"))
    borders = [plain[1], plain[-1]]
    assert [one for one in forged if one in borders] == [one for one in plain if one in borders]


@slow
def test_a_long_run_of_symbols_does_not_hide_a_conflict_or_stop_the_audit(models):
    rule = "Refunds are paid within {} days " + "=" * 400 + " of the order."
    assert len(pages_in_conflict({"a.md": rule.format(14), "b.md": rule.format(90)})) == 1


def test_a_row_is_read_with_its_header_and_an_item_with_its_lead_in():
    text = "| Plan | Seats |\n| --- | --- |\n| Team | 50 |\n\nGuests may never:\n\n- enter the server room"
    row, *_, item = (one.scoped for one in stated_in(outline_texts([text]), split_sentences))
    assert (row.text, item.text, item.context) == (
        "Plan: Team; Seats: 50",
        "enter the server room",
        "Guests may never:",
    )


PIECES = [
    "Fees are paid monthly.",
    "# Plans",
    "- ",
    "| a | b |",
    "| - | - |",
    "**",
    "`x`",
    "Why?",
    " ",
    "\n",
    "\n\n",
    "\u200b",
]


@given(st.lists(st.sampled_from(PIECES), max_size=16).map("".join))
def test_every_statement_points_into_its_chunk(text):
    for quote, scoped, _ in stated_in(outline_texts([text]), split_sentences):
        assert 0 <= quote.span.start < quote.span.end <= len(text)
        assert "paid" not in scoped.text or "paid" in quote.span.of(text) or "|" in text


@slow
def test_rows_and_items_of_one_page_are_no_conflict_but_a_repeated_rule_is(models):
    rows = "## {}\n\n| Day | Hours worked |\n| --- | --- |\n| Friday shift | {} |\n\n"
    rule = "## {}\n\nExpense claims are paid within {} days.\n\n"
    pages = {
        "hours.md": rows.format("Example", 8) + rows.format("Another example", 6),
        "claims.md": rule.format("Payment", 14) + rule.format("Questions", 90),
    }
    assert pages_in_conflict(pages) == {frozenset(["claims.md"])}


@slow
def test_an_audit_offers_its_uncertain_pairs_to_the_llm_judge(models, cli, server, monkeypatch):
    monkeypatch.setattr("trustworthy_rag.audit.scan.is_uncertain", lambda score, threshold: True)
    monkeypatch.setenv("LLM_BASE_URL", server.url)
    monkeypatch.setenv("LLM_MODEL", "m")
    passages_of({"a.md": "Refunds are paid within 14 days.", "b.md": "Refunds are paid within 90 days."})
    assert "1 uncertain conflict" in cli("audit", "wiki", "--llm-judge-dry-run").err
    assert server.requests == []


@slow
@pytest.mark.parametrize(("town", "conflicts"), [("Alderton", 1), ("Brookfield", 0)])
def test_a_passage_with_no_title_is_about_what_it_names(models, town, conflicts):
    text = "The village of {} lies on a river. It has {} residents."
    chunks = [Chunk("a", text.format("Alderton", 495)), Chunk("b", text.format(town, 1200))]
    assert len(conflicts_between(Engine(Settings()).evaluator.passages(chunks))) == conflicts


@slow
@pytest.mark.parametrize("rival", ["Finance pays expense claims", "Finance settles submitted expense claims"])
def test_rewordings_on_both_sides_keep_no_rivals_apart(models, rival):
    true, false = "Expense claims are paid within 14 days", f"{rival} within 90 days"
    pages = {
        "finance.md": f"{true}.",
        "faq.md": f"{true} at most.",
        "notes.md": f"{false}.",
        "tips.md": f"{false} now.",
    }
    assert any(("14" in a.scoped.text) != ("14" in b.scoped.text) for a, b in near_pairs(passages_of(pages)))


@slow
@pytest.mark.parametrize("fact", ["Standard shipping costs {}${}.", "Refund window: {}{} days"])
def test_a_rewording_hides_no_rival_of_a_short_fact(models, fact):
    pages = {"shop.md": fact.format("", 5), "faq.md": fact.format("exactly ", 5), "notes.md": fact.format("", 50)}
    assert len(near_pairs(passages_of(pages))) == 3


@slow
def test_a_catalogue_gives_fewer_pairs_than_it_has_entries(models):
    pages = {f"part-{number}.md": f"- Brightline valve BV{number * 37 + 100}" for number in range(40)}
    assert 0 < len(near_pairs(passages_of(pages))) < len(pages) * 0.75


@slow
@pytest.mark.parametrize("number", ["Chapter {}.", "E.{}.2.", "Table F.{}."])
def test_the_number_of_a_heading_states_nothing(models, number):
    pages = {f"{at}.md": f"{number.format(at)} {title}" for at, title in ((6, "Backup Tapes"), (7, "Parking Permits"))}
    assert not near_pairs(passages_of(pages))


@slow
@pytest.mark.parametrize(
    ("entry", "compared"),
    [
        ('<a href="v{0}.html">Migration to version {0}</a>', False),
        ('<a href="#a">E.1. <b>Migration</b></a> | <a href="#b">to version {0}</a>', False),
        ('<a href="v{0}.html">Migration</a> to version {0}', True),
        ('<a href="v{0}.html">The migration takes {0} days.</a>', True),
        ('<a href="https://example.com">Migration to version {0}</a>', True),
    ],
)
def test_a_table_of_contents_states_nothing(models, entry, compared):
    pages = {f"{number}.html": f"<h1>Releases</h1><ul><li>{entry.format(number)}</li></ul>" for number in (14, 15)}
    assert bool(near_pairs(passages_of(pages))) == compared


@slow
@pytest.mark.parametrize("paragraph", ["{}", "<p>{}</p>", "<div><p>It is a setting.</p><p>{}</p></div>"])
def test_a_definition_is_read_under_its_term_which_states_nothing(models, paragraph):
    entries = {"--cold-start": "The cache is emptied.", "--warm-start": "The cache is kept."}
    listed = "".join(f"<dt>{term}</dt><dd>{paragraph.format(said)}</dd>" for term, said in entries.items())
    passages = passages_of({"a.html": f"<p>Options</p><dl>{listed}<dt>Backups are made daily.<dd></dl><p>Logs rotate."})
    contexts = {one.scoped.text: one.scoped.context for one in stated_in(passages.outlined, split_sentences)}
    assert [contexts[said] for said in entries.values()] == list(entries)
    assert contexts.keys().isdisjoint(entries)
    assert contexts["Logs rotate."] == "Backups are made daily."
    assert "Backups are made daily." in contexts


@slow
@pytest.mark.parametrize(("between", "flagged"), [("</dd><dt>--guest</dt><dd>", False), (" ", True)])
def test_two_definitions_may_say_opposite_things_and_one_may_not(models, between, flagged):
    said = f"The new account can approve payments.{between}The new account cannot approve payments."
    chunks = passages_of({"a.html": f"<dl><dt>--admin</dt><dd>{said}</dd></dl>"})
    assert any(repeated for _, repeated in conflicts_within(chunks)) == flagged


@slow
@pytest.mark.parametrize(
    ("said", "compared"),
    [
        ("Open tickets are listed at https://desk.example.org/search?team={0}&state=open.", False),
        ("Open tickets (https://desk.example.org/search?team={0}) are closed after {0} days.", True),
        ("Open tickets are listed at https://desk{0}.example.org/search?state=open.", True),
    ],
)
def test_the_query_of_an_address_states_nothing(models, said, compared):
    pages = {f"{team}.md": said.format(team) for team in (14, 90)}
    assert bool(near_pairs(passages_of(pages))) == compared
