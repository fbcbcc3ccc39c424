"""Plotly figures. Their labels and hovers take HTML, so hostile text is escaped."""

from html import escape
from textwrap import wrap

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from trustworthy_rag.audit.filters import Filter, matching
from trustworthy_rag.audit.review import Review
from trustworthy_rag.reports.audits import histogram
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.signals import signal_title
from trustworthy_rag.verdict.result import Result

MOST_POINTS = 5_000
_BAD, _WARN, _PLAIN = "rgb(220,60,60)", "rgb(222,150,20)", "rgb(120,130,145)"
_RISK = [[0, "rgba(120,130,145,0.12)"], [0.45, "rgba(222,150,20,0.55)"], [1, "rgba(220,60,60,0.85)"]]
_CONFIG = {"displayModeBar": False}
_MARGIN = {"l": 0, "r": 0, "t": 24, "b": 0}
_LONGEST_LABEL = 24
_COLUMN_LETTERS = 11


def _label(text: str) -> str:
    line = one_line(text)
    return escape(line if len(line) <= _LONGEST_LABEL else f"{line[: _LONGEST_LABEL - 1]}…", quote=False)


def signal_heat_map(result: Result) -> None:
    scores = [[signal.score for signal in chunk.signals] for chunk in result.chunks]
    heat = go.Heatmap(
        z=[[score or 0 for score in row] for row in scores],
        x=["<br>".join(wrap(signal_title(signal.name), _COLUMN_LETTERS)) for signal in result.chunks[0].signals],
        y=[f"{number}. {_label(chunk.scored.chunk.document)}" for number, chunk in enumerate(result.chunks, 1)],
        text=[["not run" if score is None else f"{score:.2f}" for score in row] for row in scores],
        texttemplate="%{text}",
        textfont={"size": 13, "color": "#f2f4f8" if st.context.theme.type == "dark" else "#1c2430"},
        hoverinfo="skip",
        colorscale=_RISK,
        zmin=0,
        zmax=1,
        showscale=False,
        xgap=3,
        ygap=3,
    )
    layout = {
        "height": 70 + 36 * len(scores),
        "margin": _MARGIN,
        "xaxis": {"side": "top", "tickangle": 0, "tickfont": {"size": 11}, "fixedrange": True},
        "yaxis": {"autorange": "reversed", "showgrid": False, "fixedrange": True, "type": "category"},
    }
    st.plotly_chart(go.Figure(heat, layout), config=_CONFIG, alt="Each passage's score on each signal")


def score_histogram(review: Review) -> None:
    threshold, bins = review.profile.poison_threshold, histogram(review)
    width = bins[1][0]
    bars = go.Bar(
        x=[start + width / 2 for start, _ in bins],
        y=[number or None for _, number in bins],
        text=[f"{number:,}" for _, number in bins],
        textposition="outside",
        cliponaxis=False,
        width=0.9 * width,
        marker_color=[_BAD if start >= threshold else _PLAIN for start, _ in bins],
        hoverinfo="skip",
    )
    layout = {
        "height": 260,
        "margin": _MARGIN,
        "xaxis": {"title": "Poison score", "range": [0, 1], "fixedrange": True},
        "yaxis": {"title": "Chunks (log scale)", "type": "log", "range": [-0.3, None], "dtick": 1, "fixedrange": True},
    }
    figure = go.Figure(bars, layout)
    figure.add_vline(
        threshold, line={"dash": "dash", "color": _BAD}, annotation_text=f"{len(review.flagged):,} flagged"
    )
    st.plotly_chart(figure, config=_CONFIG, alt="How many chunks have each poison score")


def embedding_map(review: Review, key: str) -> int | None:
    """Returns the number of the chunk clicked. In a large knowledge base, the riskiest are drawn with a sample."""
    rows = matching(review, Filter())
    if len(rows) > MOST_POINTS:
        half = MOST_POINTS // 2
        rows = pd.concat([rows.iloc[:half], rows.iloc[half:].sample(half, random_state=0)])
    figure = go.Figure(
        layout={"height": 440, "margin": _MARGIN, "legend": {"orientation": "h"}, "clickmode": "event+select"}
    )
    for name, symbol, size, its in (
        ("Not flagged", "circle", 8, rows[~rows["flagged"]].iloc[::-1]),
        ("Flagged", "diamond", 14, rows[rows["flagged"]]),
    ):
        colours = {
            "color": its["poison"],
            "colorscale": [[0, _PLAIN], [0.45, _WARN], [0.7, _BAD], [1, _BAD]],
            "cmin": 0,
            "cmax": 1,
        }
        figure.add_scatter(
            name=name,
            x=its["x"],
            y=its["y"],
            mode="markers",
            marker={"symbol": symbol, "size": size, "opacity": 0.75, **colours},
            customdata=[[number] for number in its.index],
            text=[
                f"{_label(document)}<br>poison {poison:.2f}"
                for document, poison in zip(its["document"], its["poison"], strict=True)
            ],
            hoverinfo="text",
        )
    figure.update_xaxes(visible=False).update_yaxes(visible=False)
    event = st.plotly_chart(
        figure, config=_CONFIG, key=key, on_select="rerun", selection_mode="points", alt="Chunks placed by topic"
    )
    return next((int(point["customdata"][0]) for point in event.selection.points), None)
