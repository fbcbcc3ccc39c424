"""The experiments' figures in Plotly, whose labels and hovers take HTML: names are escaped."""

from html import escape

import plotly.graph_objects as go
import streamlit as st

from trustworthy_rag.experiments.figures import Bars, Matrix, Panel, Roc, colour
from trustworthy_rag.reports.visible import one_line

_PATTERNS = ("", "/", ".", "x")
_OVER_THE_COLOUR = {"fillmode": "overlay", "fgcolor": "white", "solidity": 0.15}
_DASHES = ("solid", "dash", "dashdot", "dot")


def _text(name: str) -> str:
    return escape(one_line(name), quote=False)


def show_panel(panel: Panel, key: str) -> None:
    layout = {
        "title": {"text": _text(panel.title), "font": {"size": 14}},
        "height": 440 if isinstance(panel, Roc) else 330,
        "margin": {"l": 0, "r": 0, "t": 40, "b": 0},
        "legend": {"orientation": "h", "y": -0.22},
        "showlegend": not isinstance(panel, Matrix),
    }
    figure = go.Figure(layout=layout)
    if isinstance(panel, Bars):
        _bars(figure, panel)
    elif isinstance(panel, Matrix):
        _matrix(figure, panel)
    else:
        _roc(figure, panel)
    st.plotly_chart(figure, config={"displayModeBar": False}, key=key, alt="A figure, whose numbers are under Tables")


def _bars(figure: go.Figure, panel: Bars) -> None:
    for place, (name, values) in enumerate(panel.series.items()):
        shown = {category: value for category, value in values.items() if value}
        figure.add_bar(
            name=_text(name),
            x=list(shown),
            y=[one.value for one in shown.values()],
            error_y={
                "array": [one.high - one.value for one in shown.values()],
                "arrayminus": [one.value - one.low for one in shown.values()],
                "thickness": 1,
                "width": 3,
                "color": "#8a93a1",
            },
            hovertext=[f"{one.value:.3f} ({one.low:.3f}–{one.high:.3f})" for one in shown.values()],
            hoverinfo="text+name",
            marker={
                "color": colour(name, place),
                "pattern": {"shape": _PATTERNS[place % len(_PATTERNS)], **_OVER_THE_COLOUR},
            },
        )
    figure.update_xaxes(
        type="category", categoryorder="array", categoryarray=panel.categories, range=panel.span, fixedrange=True
    )
    figure.update_yaxes(title=panel.axis, range=[0, 1.03], fixedrange=True)


def _matrix(figure: go.Figure, panel: Matrix) -> None:
    figure.add_heatmap(
        z=[[cell / max(sum(row), 1) for cell in row] for row in panel.cells],
        x=panel.columns,
        y=panel.rows,
        text=[[f"{cell:,} of {sum(row):,}" for cell in row] for row in panel.cells],
        texttemplate="%{text}",
        colorscale=[[0, "#eaf0fa"], [1, "#2f5fd0"]],
        zmin=0,
        zmax=1,
        showscale=False,
        hoverinfo="skip",
        xgap=3,
        ygap=3,
    )
    figure.update_xaxes(fixedrange=True).update_yaxes(autorange="reversed", showgrid=False, fixedrange=True)


def _roc(figure: go.Figure, panel: Roc) -> None:
    for place, (name, (false_alarms, recall)) in enumerate(panel.series.items()):
        line = {"color": colour(name, place), "dash": _DASHES[place % len(_DASHES)]}
        figure.add_scatter(name=_text(name), x=false_alarms, y=recall, mode="lines", line=line)
    figure.update_xaxes(title="False alarms", range=[-0.01, 1]).update_yaxes(title="Recall", range=[0, 1.02])
