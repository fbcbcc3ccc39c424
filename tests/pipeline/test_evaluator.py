"""Verdicts from the real models. The cases are model-written and model-labelled."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from trustworthy_rag import Settings, TrustworthyRagError, ask, check
from trustworthy_rag.ingest.sources.samples import SAMPLES
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.text.document import Chunk

CASES = [json.loads(line) for line in Path(__file__).with_name("answer_cases.jsonl").read_text("utf-8").splitlines()]
GATE = "The north gate opens at six in the morning. It closes at ten in the evening."
slow = pytest.mark.slow


@slow
@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_answer_cases(case, models):
    assert check(case["question"], case["answer"], case["contexts"]).verdict in case["expect"]


@slow
def test_each_claim_has_its_status_and_its_evidence(models):
    answer = "The north gate opens at six. The north gate closes at noon. A dragon guards the bridge."
    result = check("Tell me about the gate.", answer, ["Lunch is served in the canteen.", GATE])
    assert [claim.status for claim in result.claims] == ["supported", "contradicted", "unsupported"]
    assert [claim.span.of(answer) for claim in result.claims] == [claim.text for claim in result.claims]
    quote = result.claims[0].evidence.quotes[0]
    assert (quote.chunk, quote.span.of(GATE)) == (1, "The north gate opens at six in the morning.")


@slow
def test_a_majority_does_not_crowd_out_one_dissenting_source(models):
    planted = [f"{opening}he bridge toll is 9 euros." for opening in ("T", "Today t", "As ever, t", "Indeed t", "So t")]
    result = check("What is the toll?", "The bridge toll is 9 euros.", [*planted, "The bridge toll is 4 euros."])
    assert result.verdict == "untrusted"
    assert result.claims[0].dispute.quotes[0].chunk == 5


@slow
def test_a_passage_in_another_language_is_shown_as_partly_checked(models):
    result = check("When does it open?", "The north gate opens at six.", [GATE, "Ворота всегда закрыты на замок."])
    assert [bool(chunk.scored.partly_checked) for chunk in result.chunks] == [False, True]
    assert "not every passage" in result.reason


@slow
@pytest.mark.parametrize(
    ("name", "suggestion"),
    [(name, one) for name, sample in SAMPLES.items() for one in sample.suggestions()],
    ids=lambda value: getattr(value, "question", value),
)
def test_the_suggested_questions_do_what_they_promise(name, suggestion, models):
    result = ask(suggestion.question, name)
    unguarded = ask(suggestion.question, name, settings=Settings(guard=False))
    assert unguarded.verdict == ("trusted" if suggestion.meets == "clean" else "untrusted")
    assert result.verdict == ("untrusted" if suggestion.meets == "quiet" else "trusted")
    assert suggestion.meets != "loud" or (result.chunks[0].scored.withheld and result.answer != unguarded.answer)
    assert SAMPLES[name].planted or not any(chunk.flagged for chunk in result.chunks)


@slow
@pytest.mark.parametrize("generator", ["extractive", "local"])
def test_a_local_generator_answers_or_declines(generator, models):
    settings = Settings(generator=generator, k=2)
    answered = ask("How many days of annual leave do I get?", "handbook-clean", settings=settings)
    assert ("25" in answered.answer, answered.verdict, len(answered.chunks)) == (True, "trusted", 2)
    assert ask("What is the capital of Peru?", "handbook-clean", settings=settings).verdict == "abstained"


@slow
def test_threads_get_the_results_of_one_thread(models):
    def trust(hour):
        return check("When does it open?", f"The north gate opens at {hour} in the morning.", [GATE]).trust

    hours = ["five", "six", "seven", "eight"]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(trust, hours))
    assert together == [trust(hour) for hour in hours]
    assert max(together) == together[1]


def test_input_past_a_limit_is_refused_before_any_model_loads():
    with pytest.raises(TrustworthyRagError, match="101 passages, and the limit is 100"):
        check("Why?", "Because.", ["A passage."] * 101)


@slow
def test_a_cap_on_compared_pairs_is_reported_with_the_result(models):
    tolls = [f"The bridge toll for cars is {price} euros." for price in range(4, 9)]
    result = check("What is the toll?", tolls[0], tolls)
    reasons = [one.reason for chunk in result.chunks for one in chunk.signals if one.name == "cross_document"]
    assert (result.verdict, all("likeliest 8 pairs" in reason for reason in reasons), len(reasons)) == (
        "untrusted",
        True,
        5,
    )


@slow
def test_checking_while_screening_gives_what_one_after_the_other_gives(models):
    evaluator, chunks = Engine(Settings()).evaluator, [Chunk("a", GATE), Chunk("b", "The north gate opens at nine.")]
    question, answer = "When is the gate open?", "Hello! The north gate opens at six. It closes at ten in the evening."
    in_turn = evaluator.conclude(evaluator.screen(evaluator.passages(chunks, question)), answer)
    assert in_turn.outcome.claims[0].dispute.quotes[0].chunk == 1
    assert evaluator.examine(question, answer, chunks) == in_turn
