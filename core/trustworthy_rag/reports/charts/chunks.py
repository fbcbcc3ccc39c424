"""Charts of chunks: their signals, their scores and their topics."""

import math

import pandas as pd

from trustworthy_rag.audit.filters import Filter, matching
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.charts.chart import (
    BAD,
    PLAIN,
    WARN,
    Axis,
    Bars,
    Cells,
    Chart,
    Points,
    categories,
    threshold_line,
    tint,
)
from trustworthy_rag.signals import signal_title
from trustworthy_rag.verdict.result import Result

MOST_POINTS = 5_000
_BINS = 20
_LONGEST_NAME = 24
_SUSPICIOUS = 0.45


def _short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


def signal_heat_map(result: Result) -> Chart:
    scores = [[signal.score for signal in chunk.signals] for chunk in result.chunks]
    labels = [["not run" if score is None else f"{score:.2f}" for score in row] for row in scores]
    names = [f"{number}. {_short(chunk.scored.chunk.document)}" for number, chunk in enumerate(result.chunks, 1)]
    titles = categories([signal_title(signal.name) for signal in result.chunks[0].signals])
    cells = Cells([[score or 0 for score in row] for row in scores], labels, BAD)
    return Chart("", titles, categories(names, downwards=True), [cells], 60 + 36 * len(scores))


def score_histogram(review: Review) -> Chart:
    """Heights are logarithms, since nearly every chunk lies in the first bin."""
    threshold = review.profile.poison_threshold
    counts = (review.table["poison"] * _BINS).round(6).astype(int).clip(upper=_BINS - 1).value_counts()
    starts, heights = [at / _BINS for at in counts.index], [math.log1p(number) for number in counts]
    bars = Bars(
        [start + 0.5 / _BINS for start in starts],
        heights,
        0.9 / _BINS,
        colours=[BAD if start >= threshold else PLAIN for start in starts],
        labels=[f"{number:,}" for number in counts],
    )
    top = 1.15 * max(heights)
    line = threshold_line(threshold, top, f"{len(review.flagged):,} flagged, from {threshold:.2f}")
    return Chart("", Axis("Poison score"), Axis("Chunks (log scale)", (0, top), {0: ""}), [bars, line])


def topic_map(review: Review) -> Chart:
    """A point's pick is its chunk's number. In a large knowledge base, the riskiest are drawn with a sample."""
    rows = matching(review, Filter())
    if len(rows) > MOST_POINTS:
        half = MOST_POINTS // 2
        rows = pd.concat([rows.iloc[:half], rows.iloc[half:].sample(half, random_state=0)])

    def points(its: pd.DataFrame, flagged: bool) -> Points:
        return Points(
            its["x"].tolist(),
            its["y"].tolist(),
            "Flagged" if flagged else "Not flagged",
            [tint(BAD if flagged else WARN if poison >= _SUSPICIOUS else PLAIN, 0.75) for poison in its["poison"]],
            "diamond" if flagged else "circle",
            14 if flagged else 8,
            [
                f"{_short(name)}: poison {poison:.2f}"
                for name, poison in zip(its["document"], its["poison"], strict=True)
            ],
            [str(number) for number in its.index],
        )

    hidden = Axis(span=None, ticks={})
    marks = [points(rows[~rows["flagged"]].iloc[::-1], False), points(rows[rows["flagged"]], True)]
    return Chart("", hidden, hidden, marks, 440)
