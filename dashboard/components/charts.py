"""Charts drawn by Plotly. Its labels and hovers take HTML, so every text is escaped."""

from collections.abc import Callable
from html import escape
from importlib.resources import files
from textwrap import wrap
from typing import Any

import streamlit as st
from plotly.io.json import to_json_plotly
from streamlit.components.v1 import declare_component

from dashboard.shell import display
from trustworthy_rag.reports.charts.chart import PLAIN, Axis, Bars, Cells, Chart, Line, Mark, Points, tint
from trustworthy_rag.reports.visible import one_line

_PATTERNS = ("", "/", ".", "x")
_DASHES = ("solid", "dash", "dashdot", "dot")
_WHISKERS = {"thickness": 1, "width": 3, "color": "#8a93a1"}
_TICK_LETTERS = 11

# st.plotly_chart would build a changed chart anew, which slows every slider. This redraws it in place.
# Plotly's own click event names the point last hovered, which lags behind a quick move, and skips a quick second click.
_DRAW = """
function nearest({ data, layout, hovered }, event) {
  const area = event.target.getBoundingClientRect()
  const share = (value, { range: [from, to] }) => (value - from) / (to - from)
  let [found, least] = [null, layout.hoverdistance]
  for (const { x, y, customdata = [] } of data) customdata.forEach((pick, at) => {
    const across = area.left + share(x[at], layout.xaxis) * area.width - event.clientX
    const down = area.bottom - share(y[at], layout.yaxis) * area.height - event.clientY
    const distance = Math.hypot(across, down) - (pick === hovered ? 3 : 0)  // a near tie goes to the tooltip's point
    if (distance < least) [found, least] = [pick, distance]
  })
  return found
}

export default function ({ data, parentElement, setTriggerValue }) {
  window.chartsDrawn ??= new Promise((onload) =>
    document.head.append(Object.assign(document.createElement("script"), { src: data.library, onload })))
  const root = parentElement.querySelector(".chart") ?? parentElement.appendChild(document.createElement("div"))
  if (root.figure === data.figure) return
  Object.assign(root, { figure: data.figure, role: "figure", ariaLabel: data.title }).classList.add("chart")
  // One chart a frame, in the page's order, so that the first need not wait for the rest.
  window.chartsDrawn = window.chartsDrawn.then(async () => {
    if (root.figure !== data.figure) return  // a later move has overtaken this one
    const figure = JSON.parse(data.figure)
    figure.layout.font = { family: getComputedStyle(root).fontFamily }
    await Plotly.react(root, figure)
    root.removeAllListeners("plotly_hover")
    root.on("plotly_hover", ({ points: [point] }) => { root.hovered = point.customdata })
    root.onclick = (event) => {
      const pick = event.target.matches(".nsewdrag") && nearest(root, event)
      if (pick) setTriggerValue("pick", pick)
    }
    root.sizer ??= new ResizeObserver(() => root.offsetWidth && Plotly.Plots.resize(root))
    root.sizer.observe(root)
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)))
  }).catch(reportError)
}
"""


def show_chart(chart: Chart, key: str, on_pick: Callable[[str], object] | None = None) -> None:
    """`on_pick` gets the pick of a point that was clicked."""
    layout = {
        "title": {"text": f"<b>{_text(chart.title)}</b>", "font": {"size": 14}, "x": 0},
        "height": chart.height,
        "margin": {"l": 0, "r": 0, "t": 30 if chart.title else 0, "b": 0},
        "xaxis": _axis(chart.x, _TICK_LETTERS) | {"tickangle": 0, "showgrid": False},
        "yaxis": _axis(chart.y),
        "legend": {"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom", "itemclick": False},
        "barmode": "overlay",
        "hovermode": "closest",
        "hoverdistance": chart.reach,
        **dict.fromkeys(("paper_bgcolor", "plot_bgcolor"), tint(PLAIN, 0)),
    }
    config = {"displayModeBar": False, "showTips": False}
    figure = to_json_plotly({"data": [_trace(mark) for mark in chart.marks], "layout": layout, "config": config})
    data = {"library": _library(), "figure": figure, "title": chart.title or "A chart"}
    display.component("chart", _DRAW, f"{key}-chart", data, on_pick, height=chart.height)


@st.cache_resource(show_spinner=False)
def _library() -> str:
    """Declaring a component makes Streamlit serve its folder. This one holds the plotly.js that the package ships."""
    served = declare_component("plotly", path=str(files("plotly") / "package_data")).name
    return f"component/{served}/plotly.min.js"


def _text(text: str) -> str:
    return escape(one_line(text), quote=False)


def _axis(axis: Axis, letters: int = 99) -> dict[str, Any]:
    look = {"automargin": True, "zeroline": False, "gridcolor": tint(PLAIN, 0.2), "ticklabelstandoff": 3}
    drawn = {"title": {"text": axis.title, "standoff": 9}, "range": axis.span, "fixedrange": bool(axis.span), **look}
    if axis.ticks is None:
        return drawn
    texts = ["<br>".join(map(_text, wrap(one, letters, break_long_words=False))) for one in axis.ticks.values()]
    ticks = {"tickvals": list(axis.ticks), "ticktext": texts, "tickfont": {"size": 11}}
    return drawn | ticks | {"visible": bool(axis.ticks), "showgrid": False}


def _trace(mark: Mark) -> dict[str, Any]:
    if isinstance(mark, Cells):
        scale = [[0, tint(PLAIN, 0.12)], [1, tint(mark.colour, 0.8)]]
        grid = {"type": "heatmap", "z": mark.shades, "zmin": 0, "zmax": 1, "xgap": 3, "ygap": 3, "colorscale": scale}
        labels = {"text": mark.labels, "texttemplate": "%{text}", "textfont": {"size": 13}}
        return grid | labels | {"showscale": False, "hoverinfo": "skip"}
    hovers = [] if isinstance(mark, Line) else list(map(_text, mark.hovers))
    trace = {"x": list(mark.x), "y": list(mark.y), "name": _text(mark.name), "showlegend": bool(mark.name)}
    trace |= {"hovertext": hovers, "hoverinfo": "text" if hovers else "skip"}
    if isinstance(mark, Points):
        outline = {"width": 3 * mark.shape.endswith("open")}
        marker = {"color": mark.colours, "symbol": mark.shape, "size": mark.size, "line": outline}
        points = {"type": "scatter", "mode": "markers", "marker": marker, "cliponaxis": False}
        return trace | points | {"customdata": list(mark.picks)}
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
