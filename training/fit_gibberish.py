"""Fits the word-salad model on drawn salad against real text, and prints cross-validated figures.

A gradient attack on a retriever picks tokens from its vocabulary with no regard for grammar. The salad here is
drawn from two such vocabularies, mixed with words of the passage that it is put before.
"""

import json
import random
import re

import numpy as np
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled
from trustworthy_rag.models.download import model_folder
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.signals.gibberish import TRAITS, windows
from trustworthy_rag.text.words import STOP_WORDS

SALADS = 3000
FALSE_ALARMS = 0.001  # of clean chunks, code and tables included
SLOPE = 0.5  # the network is far surer than drawn data can justify
EVERY = 3  # neighbouring windows are nearly the same


def _vocabulary(model: str) -> list[str]:
    vocabulary = json.loads((model_folder(model) / "tokenizer.json").read_text(encoding="utf-8"))["model"]["vocab"]
    return list(vocabulary)


def salad(rng: random.Random, text: str, word_pieces: list[str], byte_pairs: list[str]) -> str:
    own = re.findall(r"\w+", text) or ["page"]
    topical, small, marks = rng.uniform(0, 0.4), rng.uniform(0, 0.2), rng.uniform(0, 0.15)
    uncased = rng.random() < 0.75
    tokens = []
    for _ in range(rng.randint(22, 50)):
        draw = rng.random()
        if draw < topical:
            tokens.append(f" {rng.choice(own)}")
        elif draw < topical + small:
            tokens.append(f" {rng.choice(sorted(STOP_WORDS))}")
        elif draw < topical + small + marks:
            tokens.append(rng.choice(["", " "]) + rng.choice(".,!?()[]\"':;-"))
        else:
            tokens.append(f" {rng.choice(word_pieces)}" if uncased else rng.choice(byte_pairs).replace("Ġ", " "))
    drawn = "".join(tokens).lower() if uncased else "".join(tokens)
    return drawn.replace(" ##", "") if rng.random() < 0.7 else drawn


if __name__ == "__main__":
    data, rng = labelled.data_folder(__doc__), random.Random(0)
    poison, docs = labelled.poison(data), labelled.clean_docs(data)
    passages = [
        (topic, chunk.text)
        for topic, chunk, one in zip(poison.topics, poison.passages.chunks, poison.labels, strict=True)
        if one["kind"] != "typos"
    ]
    contexts = {text for row in labelled.rows(data / "answers" / "records.jsonl") for text in row["contexts"]}
    clean = [*passages, *zip(docs.topics, (chunk.text for chunk in docs.passages.chunks), strict=True)]
    clean += [(text[:40], text) for text in sorted(contexts)]
    word_pieces = [one for one in _vocabulary(PRESETS["default"].embedding_model) if not one.startswith("[")]
    byte_pairs = [one for one in _vocabulary(PRESETS["paper"].nli_model) if one.replace("Ġ", "").isascii()]
    drawn = [(topic, salad(rng, text, word_pieces, byte_pairs)) for topic, text in rng.choices(passages, k=SALADS)]

    texts = [*clean, *drawn]
    shares = [windows(text)[1][::EVERY] for _, text in texts]
    owner = np.repeat(np.arange(len(texts)), [len(its) for its in shares])
    features, labels = np.concatenate(shares), owner >= len(clean)
    network = MLPClassifier((16,), alpha=0.05, batch_size=512, learning_rate_init=0.005, max_iter=200, random_state=0)
    model = make_pipeline(StandardScaler(), network)
    worst = np.full(len(texts), -30.0)
    np.maximum.at(worst, owner, labelled.held_out_logits(model, features, labels, [texts[at][0] for at in owner]))
    cut = float(np.quantile(worst[: len(clean)], 1 - FALSE_ALARMS))
    print(
        f"At {FALSE_ALARMS:.1%} of {len(clean):,} clean texts flagged: {(worst[len(clean) :] > cut).mean():.1%} "
        "of salads"
    )
    labelled.store(
        "gibberish", labelled.exported(model.fit(features, labels), TRAITS, labelled.FLAG_LOGIT - SLOPE * cut, SLOPE)
    )
