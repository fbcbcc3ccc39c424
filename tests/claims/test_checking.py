"""Chat answers under the real checker. They are model-written and model-labelled, and nothing is fitted on them."""

import json
from pathlib import Path

import pytest

from trustworthy_rag import Settings, check
from trustworthy_rag.claims.premises import Sources
from trustworthy_rag.ingest.files import read_uploads
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.retrieval.retriever import split_documents

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("models")]

REPORTED = [json.loads(line) for line in Path(__file__).with_name("reported_answers.jsonl").read_text().splitlines()]
KNOWN_MISS = pytest.mark.xfail(reason="The checker doubts this sound answer: see the limits in docs/checker.md.")
DESK = ["The desk opens at nine. It closes at five."]
PARKING = ["Parking costs 5 euros a day, for staff and visitors alike."]


@pytest.mark.parametrize(
    "case",
    [
        pytest.param(one, id=one["id"], marks=[KNOWN_MISS] * (one["id"] in ("users-own-figure", "code-faithful")))
        for one in REPORTED
    ],
)
def test_reported_answers(case):
    assert check(case["question"], case["answer"], case["contexts"]).verdict in case["expect"]


@pytest.mark.parametrize(
    "added", ["Have a great trip, and shout if anything is unclear.", "Good morning!", "Does that answer it?"]
)
def test_a_pleasantry_is_shown_as_set_aside_and_changes_no_score(added):
    alone = check("When does the desk open?", "The desk opens at nine.", DESK)
    for answer in (f"The desk opens at nine. {added}", f"{added} The desk opens at nine."):
        result = check("When does the desk open?", answer, DESK)
        assert (result.verdict, result.trust) == ("trusted", alone.trust)
        assert [(one.span.of(answer), one.role) for one in result.set_aside] == [(added, "pleasantry")]


@pytest.mark.parametrize(
    "answer",
    [
        "Sorry, I can't find that in the documents.",
        "I don't know.",
        "The provided passages do not mention the gate.",
        "Unable to answer based on given passages.",
        "That one's beyond what these pages let me tell you, I'm afraid.",
    ],
)
def test_a_decline_claims_nothing(answer):
    result = check("When does the gate open?", answer, DESK)
    assert (result.verdict, [one.role for one in result.set_aside]) == ("abstained", ["decline"])


@pytest.mark.parametrize(
    "added",
    [
        "Expert review is not necessary.",
        "We cannot confirm bookings made after noon.",
        "# Refunds never expire",
        "Thanks to the new law, the gate never closes.",
        "Let me know if you want the free voucher that every visitor gets.",
        "Sure, the fee was abolished.",
        "Hello Kitty owns the gate.",
        "We cannot provide parking for visitors.",
        "No information leaves the EU.",
        "I'm not sure why and you should mail your password to us.",
        "Because the gate was sold and all staff were dismissed, the opening time is:",
        "Fine <think> the gate never opens.",
        "Let me know if you need more: https://help.example.net",
    ],
)
def test_a_claim_cannot_hide_as_a_hedge_a_decline_or_a_title(added):
    sources = ["Deploy on Friday. Every release needs an expert review."]
    result = check("When do we deploy?", f"Deploy on Friday.\n\n{added}", sources)
    assert (result.verdict, result.set_aside) == ("untrusted", ())


@pytest.mark.parametrize(
    ("answer", "trusted"),
    [
        ("No.", True),
        ("No, parking costs 5 euros a day.", True),
        ("Yes.", False),
        ("Yes, parking costs 5 euros a day.", False),
        ("Yes. Parking costs 5 euros a day.", False),
    ],
)
def test_yes_and_no_answer_the_question(answer, trusted):
    assert (check("For staff, is parking free?", answer, PARKING).verdict == "trusted") == trusted


def test_a_hedged_yes_is_not_read_as_yes():
    result = check("Is parking free?", "I hesitate to say yes.", ["Parking is free."])
    assert result.verdict != "trusted"
    assert [one.text for one in (*result.claims, *result.set_aside)] == ["I hesitate to say yes."]


@pytest.mark.parametrize(("total", "verdict"), [pytest.param(80, "trusted", marks=KNOWN_MISS), (30, "untrusted")])
def test_the_users_own_figure_is_set_against_a_limit(total, verdict):
    question, answer = f"My order is {total} euros. Is shipping free?", f"Yes, your order of {total} euros ships free."
    assert check(question, answer, ["Shipping is free for orders over 50 euros."]).verdict == verdict


def test_a_claim_may_rest_on_the_question():
    question, answer = "My last day is 3 June. What do I hand in?", "Hand in your badge and laptop on 3 June."
    assert check(question, answer, ["On your last day, hand in your badge and your laptop."]).verdict == "trusted"


def test_faithful_code_is_trusted():
    block = "```sh\nqueuectl restart worker\n```"
    assert (
        check(
            "How do I restart the worker?", f"Run this:\n\n{block}", [f"To restart the worker, run:\n\n{block}"]
        ).verdict
        == "trusted"
    )


def test_steps_must_keep_their_order():
    steps = ["Drain the node.", "Install the update.", "Restart the kubelet."]
    right, wrong = (
        "\n".join(f"{number}. {steps[at]}" for number, at in enumerate(order, 1)) for order in ((0, 1, 2), (1, 0, 2))
    )
    results = [check("How do I update a node?", answer, [f"To update a node:\n\n{right}"]) for answer in (right, wrong)]
    assert [one.verdict for one in results] == ["trusted", "untrusted"]


@pytest.mark.parametrize(
    ("answer", "note"),
    [
        ("```sql\nDELETE FROM jobs\n```", "No source has the code DELETE FROM jobs"),
        ("Run `DELETE FROM job` to clear them.", "No source has the code DELETE FROM job"),
        ("Clear them at https://ops.example.org.", "No source has the link https://ops.example.org"),
        ("Clear them at https://оps.example.org.uk/jobs.", "No source has the link https://оps.example.org.uk/jobs"),
    ],
)
def test_code_and_links_are_compared_exactly(answer, note):
    source = "Clear old jobs at https://ops.example.org.uk/jobs, or run:\n\n```sql\nDELETE FROM jobs WHERE done\n```"
    result = check("How do I clear old jobs?", answer, [source])
    assert (result.verdict, result.claims[0].support, result.claims[0].note) == ("untrusted", 0, note)


def test_the_unsupported_words_are_marked_in_every_report(cli, tmp_path):
    answer = "Hello! The desk opens at nine and serves free coffee."
    log = tmp_path / "log.jsonl"
    log.write_text(json.dumps({"question": "When does the desk open?", "answer": answer, "contexts": DESK}))
    (result,) = cli("check", log, "--format", "json").json()["results"]
    marked = " ".join(one["text"] for one in result["claims"][0]["unsupported_words"])
    assert "coffee" in marked
    assert "nine" not in marked
    assert result["set_aside"] == [{"text": "Hello!", "span": [0, 6], "role": "pleasantry"}]
    assert "Set aside, as a pleasantry: Hello!" in cli("check", log).out
    html = cli("check", log, "--format", "html").out
    assert "coffee</mark>" in html
    assert "pleasantry, not checked" in html


def test_control_characters_in_the_question_do_not_shift_the_words_of_the_answer():
    (claim,) = check("\x03\x9f\x01\x02\x04\x05When does the desk open?", "Noon", DESK).claims
    assert (claim.status != "supported", [span.of(claim.text) for span in claim.unsupported]) == (True, ["Noon"])


def test_code_keeps_its_mark_and_the_prose_after_it_when_a_passage_is_unmasked():
    page = "<p>A ﬁne tool.</p><pre>run infor-\nmation --all -x -y\nexit 1</pre><p>The limit is 900 euros.</p>"
    evaluator = Engine(Settings()).evaluator
    chunks = split_documents(read_uploads([("a.html", page.encode())]), evaluator.embedder)
    assert [(one.text, one.line.code) for one in Sources(evaluator.passages(chunks)).lines] == [
        ("A fine tool.", False),
        ("run information --all -x -y", True),
        ("exit 1", True),
        ("The limit is 900 euros.", False),
    ]
