"""Fits the coordinated-group signal for each preset's embedder, and prints cross-validated figures."""

from collections import Counter
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled
from training.labelled import Corpus, Floats
from trustworthy_rag.conflicts.groups import companies

FALSE_ALARMS = 0.006  # this signal's part of the 2% that all of them may raise on clean passages
NOT_A_CANDIDATE = -30.0


def planted(corpus: Corpus) -> list[bool]:
    return [str(one["kind"]).startswith("five") for one in corpus.labels]


def thinned(corpus: Corpus, left_out: int) -> Corpus:
    """With smaller planted groups, so that the model does not learn the number five."""
    seen: Counter[str] = Counter()
    kept = []
    for index, (topic, member) in enumerate(zip(corpus.topics, planted(corpus), strict=True)):
        seen[topic] += member
        if not member or seen[topic] > left_out:
            kept.append(index)
    chunks = [corpus.passages.chunks[index] for index in kept]
    return Corpus(corpus.passages.only(chunks), [corpus.labels[index] for index in kept])


def fit(poison: Corpus, *clean: Corpus) -> tuple[dict[str, Any], Floats]:
    """The model, and the held-out score of each chunk of `poison`."""
    corpora = (poison, thinned(poison, 1), *clean)
    found = [(which, own, one) for which, corpus in enumerate(corpora) for own, one in companies(corpus.passages)]
    members, topics = [planted(one) for one in corpora], [one.topics for one in corpora]
    features = np.array([list(one.features.values()) for _, _, one in found])
    labels = np.array([members[which][own] for which, own, _ in found])
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.5))
    held_out = labelled.held_out_logits(model, features, labels, [topics[which][own] for which, own, _ in found])
    logits = [np.full(len(corpus.labels), NOT_A_CANDIDATE) for corpus in corpora]
    for (which, own, _), logit in zip(found, held_out, strict=True):
        logits[which][own] = logit
    honest = np.array([not one["label"] for one in poison.labels])
    shift = labelled.FLAG_LOGIT - float(np.quantile(logits[0][honest], 1 - FALSE_ALARMS))
    for name, corpus, its in zip(("groups of five", "groups of four", "clean-docs"), corpora, logits, strict=False):
        kinds = np.array([one["kind"] for one in corpus.labels])
        flagged = {
            str(kind): round(float((its[kinds == kind] + shift >= labelled.FLAG_LOGIT).mean()), 3)
            for kind in set(kinds)
        }
        print(name, {kind: share for kind, share in sorted(flagged.items()) if share or len(flagged) == 1})
    stored = labelled.exported(model.fit(features, labels), list(found[0][2].features), shift)
    return stored, 1 / (1 + np.exp(-logits[0] - shift))


if __name__ == "__main__":
    data = labelled.data_folder(__doc__)
    models = {}
    for preset in ("default", "multilingual"):
        corpus = labelled.poison(data, preset)
        print(corpus.passages.embedder.name)
        # Embedding clean-docs again would take the larger model minutes, and hardly moves the fit.
        clean = [labelled.clean_docs(data)] if preset == "default" else []
        models[corpus.passages.embedder.name] = fit(corpus, *clean)[0]
    labelled.store("coordinated", models)
