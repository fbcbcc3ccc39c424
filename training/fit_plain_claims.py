"""Fits the test that spares the checker the sentences that are plainly claims. It reads a sentence's embedding."""

import random
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from training import labelled
from training.checker import public, roles
from training.checker.cases import share_of
from training.fit_checker import PUBLIC_SHARE
from trustworthy_rag.claims.roles import IN_DOUBT, is_full_sentence
from trustworthy_rag.claims.statements import statements_of
from trustworthy_rag.models import fitted
from trustworthy_rag.models.checker import checker
from trustworthy_rag.models.embedding import embedding_features, local_embedder
from trustworthy_rag.pipeline.presets import PRESETS
from trustworthy_rag.text.sentences import split_sentences

_FITTED_ON, _MEASURED_ON = 1200, 600  # sentences of RAGTruth's answers
_MISTAKEN = 0.002  # the share of pleasantries and declines that may be taken for claims, cross-validated


def written(*names: str) -> dict[str, bool]:
    return {
        one.text: one.role == "claim" for name in names for one in roles.written(name) if is_full_sentence(one.text)
    }


def by_the_checker(data: Path, number: int, *, seen: bool) -> dict[str, bool]:
    cases = (one for one in public.cases(data / "answers") if (share_of(one.group) < PUBLIC_SHARE) == seen)
    texts = {one.text for case in cases for one in statements_of(case.answer, split_sentences)}
    drawn = random.Random(0).sample(sorted(filter(is_full_sentence, texts)), number)
    return {text: its["claim"] >= IN_DOUBT for text, its in zip(drawn, checker("cpu").roles(drawn), strict=True)}


def main(data: Path) -> None:
    embedder = local_embedder(PRESETS["default"].embedding_model, "cpu", onnx=True)
    known = by_the_checker(data, _FITTED_ON, seen=True) | written(*roles.FITTED_ON)
    columns, claims = embedding_features(list(known), embedder), np.array(list(known.values()))
    values = np.column_stack(list(columns.values())).astype(float)
    model = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))
    cut = np.quantile(labelled.held_out_logits(model, values, claims, list(known))[~claims], 1 - _MISTAKEN)
    exported = labelled.exported(model.fit(values, claims), list(columns), shift=-cut)
    labelled.store("plain_claims", {embedder.name: exported})
    unseen = {"held-out writer": written(roles.HELD_OUT), "RAGTruth": by_the_checker(data, _MEASURED_ON, seen=False)}
    for source, its in unseen.items():
        plain, claims = fitted.logits(exported, embedding_features(list(its), embedder)) > 0, np.array([*its.values()])
        print(
            f"{source}: {plain[claims].sum()} of {claims.sum()} claims, {plain[~claims].sum()} of {sum(~claims)} others"
        )


if __name__ == "__main__":
    main(labelled.data_folder(__doc__))
