"""Charts drawn by Plotly. Its labels and hovers take HTML, so every text is escaped."""

from collections.abc import Callable
from html import escape
from textwrap import wrap
from typing import Any

import plotly.graph_objects as go
import streamlit as st

from dashboard.shell import session
from trustworthy_rag.reports.charts.chart import PLAIN, Axis, Bars, Cells, Chart, Line, Mark, Points, tint
from trustworthy_rag.reports.visible import one_line

_PATTERNS = ("", "/", ".", "x")
_DASHES = ("solid", "dash", "dashdot", "dot")
_WHISKERS = {"thickness": 1, "width": 3, "color": "#8a93a1"}
_TICK_LETTERS = 11


def show_chart(chart: Chart, key: str, on_pick: Callable[[str], object] | None = None) -> None:
    """`on_pick` gets the pick of a point that was clicked."""
    name, key = key, session.key_of(key)

    def picked() -> None:
        session.clear(name)  # or the point would stay selected
        for point in st.session_state[key].selection.points[:1]:
            if on_pick and "customdata" in point:
                on_pick(str(point["customdata"][0]))

    layout = {
        "title": {"text": _text(chart.title), "font": {"size": 14}},
        "height": chart.height,
        "margin": {"l": 0, "r": 0, "t": 30 if chart.title else 0, "b": 0},
        "xaxis": _axis(chart.x, _TICK_LETTERS) | {"tickangle": 0, "zeroline": False},
        "yaxis": _axis(chart.y),
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "itemclick": False},
        "barmode": "overlay",
        "hovermode": "closest",
    }
    # Validation would take longer than all the rest of a slider's move.
    figure = go.Figure([_trace(mark) for mark in chart.marks], layout, _validate=False)
    shown: dict[str, Any] = {"on_select": picked, "selection_mode": "points"} if on_pick else {}
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key, alt=_text(chart.title) or "A chart", **shown)


def _text(text: str) -> str:
    return escape(one_line(text), quote=False)


def _axis(axis: Axis, letters: int = 99) -> dict[str, Any]:
    drawn = {"title": {"text": axis.title, "standoff": 6}, "range": axis.span, "fixedrange": axis.span is not None}
    if axis.ticks is None:
        return drawn
    texts = ["<br>".join(map(_text, wrap(one, letters, break_long_words=False))) for one in axis.ticks.values()]
    ticks = {"tickvals": list(axis.ticks), "ticktext": texts, "tickfont": {"size": 11}}
    return drawn | ticks | {"visible": bool(axis.ticks), "showgrid": False, "zeroline": False}


def _trace(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Cells):
        scale = [[0, tint(PLAIN, 0.12)], [1, tint(mark.colour, 0.8)]]
        grid = {"type": "heatmap", "z": mark.shades, "zmin": 0, "zmax": 1, "xgap": 3, "ygap": 3, "colorscale": scale}
        ink = {"size": 13, "color": "#f2f4f8" if st.context.theme.type == "dark" else "#1c2430"}
        labels = {"text": mark.labels, "texttemplate": "%{text}", "textfont": ink}
        return grid | labels | {"showscale": False, "hoverinfo": "skip"}
    hovers = [] if isinstance(mark, Line) else list(map(_text, mark.hovers))
    trace = {"x": list(mark.x), "y": list(mark.y), "name": _text(mark.name), "showlegend": bool(mark.name)}
    trace |= {"hovertext": hovers, "hoverinfo": "text" if hovers else "skip"}
    if isinstance(mark, Points):
        outline = {"width": 3 * mark.shape.endswith("open")}
        marker = {"color": mark.colours, "symbol": mark.shape, "size": mark.size, "line": outline}
        picks = [[pick] for pick in mark.picks]
        return trace | {"type": "scatter", "mode": "markers", "marker": marker, "customdata": picks}
    if isinstance(mark, Bars):
        shape = _PATTERNS[mark.style % len(_PATTERNS)]
        pattern = {"shape": shape, "fillmode": "overlay", "fgcolor": "white", "solidity": 0.15}
        above = [one.high - one.value for one in mark.intervals]
        below = [one.value - one.low for one in mark.intervals]
        errors = {"array": above, "arrayminus": below, "symmetric": False, **_WHISKERS}
        bars = {"type": "bar", "width": mark.width, "marker": {"color": mark.colours, "pattern": pattern}}
        return trace | bars | {"error_y": errors, "text": list(mark.labels), "textposition": "outside"}
    line = {"color": mark.colour, "dash": _DASHES[mark.style % len(_DASHES)], "width": mark.width}
    return trace | {"type": "scatter", "mode": "lines", "line": line}
