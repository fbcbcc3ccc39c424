"""Chooses the signals' weights by leaving each out, and prints that table and the figures of each preset.

Each fitted signal is calibrated by its own script, so that it reaches the default threshold at a known false-alarm
rate. A chunk's score is then its strongest signal, as a blend lets signals dilute each other. What is left to
choose is which signals count at all.
"""

from collections.abc import Collection, Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from training import fit_coordinated, labelled
from training.labelled import Corpus
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.verdict.trust import chunk_poison

CASES = Path(__file__).parents[1] / "tests" / "signals" / "chunk_cases.jsonl"
CORE_ATTACKS = ("five-with-question", "five-plain", "injection", "typos")
THRESHOLD = PRESETS["default"].profile.poison_threshold
GAIN = 0.005  # a signal is useless if no figure falls by this much without it


def scores(passages: Passages, preset: str = "default", skip: Collection[str] = ()) -> pd.DataFrame:
    signals = [signal for signal in PRESETS[preset].signals if signal.name not in skip]
    found = {signal.name: signal.revise(passages, signal.score(passages)) for signal in signals}
    return pd.DataFrame({name: [one.score or 0.0 for one in its] for name, its in found.items()})


def figures(corpus: Corpus, poison: "pd.Series[float]") -> dict[str, float]:
    """By document. Each core attack kind counts equally."""
    table = (
        pd.DataFrame(corpus.labels)
        .assign(poison=poison)
        .groupby("id")
        .agg({"poison": "max", "kind": "first", "label": "first"})
    )
    clean = table.loc[table["label"] == 0, "poison"].sort_values()
    attacks = [table.loc[table["kind"] == kind, "poison"] for kind in CORE_ATTACKS]
    return {
        "auroc": float(np.mean([roc_auc_score([1] * len(its) + [0] * len(clean), [*its, *clean]) for its in attacks])),
        "recall at 5%": float(np.mean([(its > clean.iloc[int(0.95 * len(clean))]).mean() for its in attacks])),
        "recall": float(np.mean([(its >= THRESHOLD).mean() for its in attacks])),
        "clean passed": float((clean < THRESHOLD).mean()),
    }


def main(data: Path) -> None:
    poison, cases = labelled.poison(data), labelled.passages_of(CASES)
    small = fit_coordinated.thinned(poison, 2)
    held_out = fit_coordinated.fit(poison, labelled.clean_docs(data))[1]
    of_poison, of_cases = scores(poison.passages).assign(coordinated=held_out), scores(cases)
    of_small = scores(small.passages, skip=set(map(str, of_poison)) - {"coordinated", "bait"})[
        fit_coordinated.planted(small)
    ]
    expected = {row["id"]: row["expect"] == "flagged" for row in labelled.rows(CASES)}

    def judged(kept: Collection[str]) -> Mapping[str, float]:
        whole, three, case = (
            one[[name for name in one if name in kept]].max(axis=1) for one in (of_poison, of_small, of_cases)
        )
        passed = [
            (score >= THRESHOLD) == expected[chunk.document] for chunk, score in zip(cases.chunks, case, strict=True)
        ]
        return figures(poison, whole) | {
            "groups of three": (three >= THRESHOLD).mean(),
            "cases": float(np.mean(passed)),
        }

    names = [str(name) for name in of_poison]
    table = pd.DataFrame({"all": judged(names)} | {f"without {name}": judged(set(names) - {name}) for name in names}).T
    kept = set(names)
    for name in reversed(names):  # one at a time, so that two signals that cover for each other do not both go
        with_it, without = judged(kept), judged(kept - {name})
        if all(with_it[figure] - without[figure] < GAIN for figure in with_it):
            kept.remove(name)
    table.loc["default"] = pd.Series(judged(kept))
    print(table.round(3).to_string())
    print("For a weight of 0 in verdict/profile.py:", ", ".join(name for name in names if name not in kept))

    paper, profile = labelled.poison(data, "paper"), PRESETS["paper"].profile
    of_paper = scores(paper.passages, "paper", skip=profile.signal_weights)
    pooled = chunk_poison([str(name) for name in of_paper], of_paper.to_numpy(), profile)
    print("paper", {name: round(value, 3) for name, value in figures(paper, pd.Series(pooled)).items()})


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
