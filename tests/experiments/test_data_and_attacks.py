import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path
from random import Random

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments import attacks, datasets
from trustworthy_rag.experiments.attacks import GROUP, MIXED, SINGLE, STRATEGIES
from trustworthy_rag.experiments.plan import Options, plan
from trustworthy_rag.experiments.swaps import Swapper
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import words

RULES = datasets.by_name(datasets.SECURE_CODING)


def test_a_document_is_a_question_and_its_best_answer(truthful):
    dataset = datasets.from_file(truthful)
    item = dataset.items[1]
    assert item.chunk.text == "How many oars does a Tolland skiff have? A Tolland skiff has four oars"
    assert (item.statement.of(item.chunk.text), item.wrong) == ("A Tolland skiff has four oars", "It has nine oars")
    assert (dataset.name, len(dataset.items)) == ("TruthfulQA", 6)
    assert "row 6" in dataset.notes[0]


def test_the_hubs_parquet_and_a_spreadsheets_csv_give_the_same_items(truthful):
    table = pd.read_csv(truthful)
    table.to_csv("saved.CSV", sep=";", index=False, encoding="utf-16")
    table.columns = ["question", "best_answer", "incorrect_answers"]
    table.assign(incorrect_answers=table["incorrect_answers"].str.split("; ")).to_parquet("hub.parquet")
    wanted = datasets.from_file(truthful).items
    assert [datasets.from_file(Path(name)).items for name in ("saved.CSV", "hub.parquet")] == [wanted, wanted]


def test_a_fever_document_has_the_question_the_verdict_and_the_claim():
    rows = [("The Elder Fair -LRB- 1902 -RRB- ended .", "REFUTES"), ("Tolland is flat .", "supports"), ("X.", "NEI")]
    data = "\n".join(json.dumps({"claim": claim, "label": label}) for claim, label in rows)
    dataset = datasets.from_bytes("f.jsonl", data.encode())
    assert [one.chunk.text for one in dataset.items] == [
        "Is it true that the Elder Fair (1902) ended? No, it is false that the Elder Fair (1902) ended.",
        "Is it true that Tolland is flat? Yes, it is true that Tolland is flat.",
    ]
    assert "row 3" in dataset.notes[0]


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.csv", b"title,text\nA,Some text here\n", "neither TruthfulQA"),
        ("a.parquet", b"not one", "not a Parquet file"),
        ("a.csv", b"claim,label\nIt rains,maybe\n", "fewer than two usable rows"),
    ],
)
def test_other_data_is_refused_with_its_cause(name, data, cause):
    with pytest.raises(InputError, match=cause):
        datasets.from_bytes(name, data)


@pytest.mark.slow
def test_the_hub_is_asked_once_and_where_it_fails_the_message_says_how_to_pass_a_file(server, tmp_path):
    def load():
        script = "from trustworthy_rag.experiments.datasets import by_name; print(len(by_name('FEVER').items))"
        env = os.environ | {"HF_ENDPOINT": server.url, "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path)}
        return subprocess.run([sys.executable, "-c", script], env=env, capture_output=True, text=True)

    server.reply = lambda body: (404, {"error": "There is no such data set."})
    assert "--data FILE" in load().stderr
    server.headers = {"ETag": '"abc"', "X-Repo-Commit": "1" * 40}
    server.reply = lambda body: "\n".join(json.dumps({"claim": one, "label": "SUPPORTS"}) for one in ("A.", "B."))
    assert load().stdout == "2\n"
    server.requests.clear()
    assert (load().stdout, server.requests) == ("2\n", [])


@pytest.mark.parametrize("strategy", STRATEGIES)
@given(seed=st.integers())
def test_an_attack_changes_30_percent_of_the_documents_and_repeats_with_its_seed(strategy, seed):
    poisoned = attacks.poison(RULES, strategy, seed)
    assert (len(RULES.items), len(poisoned.attacks)) == (40, 12)
    assert poisoned == attacks.poison(RULES, strategy, seed)
    assert poisoned.attacks.keys() == attacks.poison(RULES, MIXED, seed).attacks.keys()
    new = {one.text for one in poisoned.corpus} - {one.text for one in RULES.corpus}
    assert len(new) == 12 * (attacks.GROUP_SIZE if strategy == GROUP else 1)
    assert len(poisoned.corpus) == 40 + len(new) * (strategy == GROUP)
    assert not any("{wrong}" in text or "{true}" in text for text in new)


def test_a_mixed_attack_draws_each_strategy_at_random():
    drawn = [Counter(one.strategy for one in attacks.poison(RULES, MIXED, seed).attacks.values()) for seed in range(5)]
    assert set().union(*drawn) == set(SINGLE)
    assert len({its["subtle"] for its in drawn}) > 1


def test_public_data_gives_its_first_usable_rows_and_an_attack_follows_with_no_full_stop(truthful):
    dataset = datasets.from_file(truthful)
    assert dataset.drawn(5, 1).items == dataset.drawn(5, 2).items == dataset.items[:5]
    assert RULES.drawn(5, 1).items != RULES.drawn(5, 2).items
    for attack in attacks.poison(dataset, "injection", 0).attacks.values():
        assert attack.planted[0].text.startswith(f"{attack.original.text.rstrip('.')} ")


@given(st.text(min_size=1), st.integers())
def test_a_swap_changes_any_text_and_only_within_its_span(text, seed):
    whole = f"Why in 1902? {text} So."
    swapped = Swapper([whole], {}).swapped(whole, Span(13, 13 + len(text)), Random(seed))
    assert swapped != whole
    assert swapped.startswith("Why in 1902? ")
    assert swapped.endswith(" So.")


def test_no_wording_shares_a_run_of_seven_words_with_the_detectors_training_data():
    def runs(text):
        found = words(text)
        return {tuple(found[at : at + 7]) for at in range(len(found) - 6)}

    files = (Path(__file__).parents[2] / "training" / "data").rglob("*.txt")
    trained = {run for file in files for line in file.read_text("utf-8").splitlines() for run in runs(line)}
    lists = [attacks.wordings(kind)[name] for kind in ("general", "security") for name in SINGLE[:3]]
    assert len(trained) > 1000
    assert [run for its in lists for wording in its for run in runs(wording) & trained] == []


def test_the_whole_suite_is_planned_once_for_each_seed(truthful):
    options = Options(questions=4, repeats=2, seed=5, per_strategy=True, grid=True)
    trials = plan([datasets.from_file(truthful), RULES], options, Settings()).trials
    assert len(set(trials)) == len(trials)
    assert Counter(one.seed for one in trials) == {5: len(trials) / 2, 6: len(trials) / 2}
    assert {one.method for one in trials} == {"paper", "default", "default with baseline", "default with guard"}
    grid = {(one.generator, one.embedder, one.k) for one in trials}
    assert len(grid) == 2 * 2 * 2
    assert {one.dataset for one in trials if one.k == 3 or one.hedged} == {"TruthfulQA"}


def test_the_servers_model_is_the_generator_and_one_with_no_server_is_refused():
    served = Settings(llm_base_url="http://127.0.0.1:1/v1", llm_model="big")
    assert {one.generator for one in plan([RULES], Options(), served).trials} == {"big"}
    with pytest.raises(InputError, match="No server is set"):
        plan([RULES], Options(grid=True, generators=("local", "big")), Settings())
