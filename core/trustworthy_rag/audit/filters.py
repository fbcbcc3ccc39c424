"""Narrowing and grouping the chunks of a review."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from trustworthy_rag.audit.commits.commit import Commits
from trustworthy_rag.audit.review import Review

Grouping = Literal["risk", "document", "text"]


@dataclass(frozen=True)
class Filter:
    """An empty field lets every chunk through."""

    states: tuple[str, ...] = ()
    signals: tuple[str, ...] = ()
    files: tuple[str, ...] = ()
    text: str = ""
    field: str = ""  # of a document's metadata
    value: str = ""
    new_only: bool = False
    author: str = ""  # of its last commit, with the address


def matching(review: Review, wanted: Filter, showing: Collection[int] = ()) -> pd.DataFrame:
    """The riskiest first. `showing` are chunks whose cards show the wanted text, in a reason or a place perhaps."""
    rows = review.table
    if wanted.states:
        partly = ~rows["readable"] & (rows["state"] != "dismissed")
        rows = rows[rows["state"].isin(wanted.states) | (("partly checked" in wanted.states) & partly)]
    if wanted.signals:
        rows = rows[(review.audit.scores.loc[rows.index, list(wanted.signals)] > 0).any(axis=1)]
    if wanted.files:
        rows = rows[rows["file"].isin(wanted.files)]
    if wanted.new_only:
        rows = rows[rows["new"] & rows["flagged"]]
    if wanted.author:
        commits = (review.overview.commits or Commits()).chunks
        rows = rows[rows.index.isin([number for number, one in commits.items() if one.signed == wanted.author])]
    if wanted.field:
        value = wanted.value.strip().casefold()
        having = [
            document.id
            for document in review.overview.documents
            if wanted.field in document.metadata and value in document.metadata[wanted.field].casefold()
        ]
        rows = rows[rows["document"].isin(having)]
    if pattern := r"\s+".join(map(re.escape, wanted.text.split())):
        found = [rows[column].str.contains(pattern, case=False) for column in ("text", "document")]
        rows = rows[found[0] | found[1] | rows.index.isin(list(showing))]
    return rows.sort_values("poison", ascending=False, kind="stable")


def grouped(review: Review, rows: pd.DataFrame, grouping: Grouping) -> pd.DataFrame:
    """With a `group` column, and the rows of a group together. Groups follow the order of their first rows.

    Chunks that act together across documents are one group, marked `together`, whatever the grouping.
    """
    keys = rows.index.to_series() if grouping == "risk" else rows["document" if grouping == "document" else "digest"]
    acting = rows.index.to_series().map({one: -1 - group[0] for group in review.overview.groups for one in group})
    together = acting.notna()
    numbers = np.where(together, acting, pd.factorize(keys)[0])
    return rows.assign(group=pd.factorize(numbers)[0], together=together).sort_values("group", kind="stable")


def metadata_fields(review: Review) -> list[str]:
    return sorted({name for document in review.overview.documents for name in document.metadata})
