"""Charts as SVG and PNG for reports, drawn by matplotlib with no browser."""

import io
import textwrap
import threading
import warnings
from collections.abc import Sequence
from typing import Any

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from trustworthy_rag.reports.charts.chart import Bars, Chart, Line, Mark, Points
from trustworthy_rag.reports.visible import one_line

DPI = 300
_PANEL_INCHES = (5.2, 3.7)
_HATCHES = ("", "//", "..", "xx")
_DASHES = ("-", "--", "-.", ":")
_MARKERS = {"circle": "o", "circle-open": "o", "diamond": "D", "hexagon": "h", "star": "*"}
# A name with dollar signs would be read as a formula.
_STYLE: Any = {"text.parse_math": False, "font.size": 9, "svg.fonttype": "none", "svg.hashsalt": ""}
_STYLE |= {"xtick.major.size": 0, "ytick.major.size": 0}
_drawing = threading.Lock()  # the style and the warning filters belong to the whole process


def as_svg(chart: Chart) -> str:
    """An element for an HTML page."""
    svg = _saved(
        [chart], "", "", (3.6, 3.5), format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
    )
    return svg[svg.index(b"<svg") :].decode()


def as_png(charts: Sequence[Chart], title: str, caption: str) -> bytes:
    return _saved(charts, title, caption, _PANEL_INCHES, format="png", dpi=DPI, metadata={"Software": None})


def _saved(charts: Sequence[Chart], title: str, caption: str, inches: tuple[float, float], **options: Any) -> bytes:
    columns = 3 if len(charts) % 3 == 0 and len(charts) != 6 else min(len(charts), 2)
    rows, data = -(-len(charts) // columns), io.BytesIO()
    with _drawing, rc_context(_STYLE), warnings.catch_warnings(action="ignore"):  # another script lacks glyphs
        figure = Figure((columns * inches[0], rows * inches[1] + 0.7 * bool(title)), layout="constrained")
        if title:
            figure.suptitle(title, fontsize=13, fontweight="bold")
            figure.supxlabel(textwrap.fill(one_line(caption), 90 * columns), fontsize=7, color="#555555")
        for place, chart in enumerate(charts, 1):
            _draw(figure.add_subplot(rows, columns, place), chart)
        figure.savefig(data, **options)
    return data.getvalue()


def _draw(axes: Axes, chart: Chart) -> None:
    for mark in chart.marks:
        _mark(axes, mark)
    for drawn, axis in ((axes.xaxis, chart.x), (axes.yaxis, chart.y)):
        drawn.set_label_text(axis.title)
        if axis.ticks is not None:
            drawn.set_ticks(list(axis.ticks), [textwrap.fill(one_line(one), 13) for one in axis.ticks.values()], size=8)
    axes.set(title=one_line(chart.title), xlim=chart.x.span, ylim=chart.y.span)
    axes.spines[["top", "right"]].set_visible(False)
    if names := axes.get_legend_handles_labels()[1]:
        columns = 1 if max(map(len, names)) > 20 else 3
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), ncols=columns, frameon=False, fontsize=8)


def _mark(axes: Axes, mark: Mark) -> None:
    if isinstance(mark, Line):
        dash = _DASHES[mark.style % len(_DASHES)]
        axes.plot(mark.x, mark.y, label=one_line(mark.name), color=mark.colour, ls=dash, lw=0.8 * mark.width)
    elif isinstance(mark, Points):
        marker = _MARKERS[mark.shape]
        axes.scatter(mark.x, mark.y, 0.5 * mark.size**2, mark.colours, marker=marker, label=mark.name, zorder=3)
    elif isinstance(mark, Bars):
        below = [max(one.value - one.low, 0) for one in mark.intervals]
        above = [max(one.high - one.value, 0) for one in mark.intervals]
        bars = axes.bar(
            mark.x,
            mark.y,
            mark.width,
            yerr=[below, above] if mark.intervals else None,
            error_kw={"linewidth": 0.7, "capsize": 2, "ecolor": "#333333"},
            label=one_line(mark.name),
            color=mark.colours,
            hatch=_HATCHES[mark.style % len(_HATCHES)],
            edgecolor="white",
        )
        if mark.labels:
            axes.bar_label(bars, mark.labels, fontsize=7)
    else:
        axes.imshow([[to_rgba(mark.colour, 0.1 + 0.7 * one) for one in row] for row in mark.shades], aspect="auto")
        for y, row in enumerate(mark.labels):
            for x, label in enumerate(row):
                axes.text(x, y, label, ha="center", va="center", fontsize=12)
