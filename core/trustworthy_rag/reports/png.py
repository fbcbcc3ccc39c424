"""The experiments' figures as PNG, with no browser."""

import io
import textwrap
import warnings

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas

from trustworthy_rag.experiments.figures import Bars, Figure, Matrix, Roc, colour
from trustworthy_rag.reports.visible import one_line

DPI = 300
_PANEL_INCHES = (5.2, 3.5)
_HATCHES = ("", "//", "..", "xx")  # so that colour is not the only cue
_DASHES = ("-", "--", "-.", ":")


def as_png(figure: Figure, caption: str) -> bytes:
    columns = 3 if len(figure.panels) % 3 == 0 and len(figure.panels) != 6 else min(len(figure.panels), 2)
    rows = -(-len(figure.panels) // columns)
    # A name with dollar signs would be read as a formula, and one in another script lacks glyphs.
    with rc_context({"text.parse_math": False, "font.size": 9}), warnings.catch_warnings(action="ignore"):
        canvas = Canvas((columns * _PANEL_INCHES[0], rows * _PANEL_INCHES[1] + 0.7), layout="constrained")
        canvas.suptitle(figure.title, fontsize=13, fontweight="bold")
        canvas.supxlabel(textwrap.fill(one_line(caption), 90 * columns), fontsize=7, color="#555555")
        for place, panel in enumerate(figure.panels, 1):
            axes = canvas.add_subplot(rows, columns, place)
            axes.set_title(one_line(panel.title))
            axes.spines[["top", "right"]].set_visible(False)
            if isinstance(panel, Bars):
                _bars(axes, panel)
            elif isinstance(panel, Matrix):
                _matrix(axes, panel)
            else:
                _roc(axes, panel)
        data = io.BytesIO()
        canvas.savefig(data, format="png", dpi=DPI, metadata={"Software": None})
    return data.getvalue()


def _bars(axes: Axes, panel: Bars) -> None:
    categories, width = panel.categories, 0.8 / len(panel.series)
    for place, (name, values) in enumerate(panel.series.items()):
        shown = {categories.index(category): value for category, value in values.items() if value}
        axes.bar(
            [at - 0.4 + width * (place + 0.5) for at in shown],
            [one.value for one in shown.values()],
            width,
            yerr=[
                [max(one.value - one.low, 0) for one in shown.values()],
                [max(one.high - one.value, 0) for one in shown.values()],
            ],
            error_kw={"linewidth": 0.7, "capsize": 2, "ecolor": "#333333"},
            label=one_line(name),
            color=colour(name, place),
            hatch=_HATCHES[place % len(_HATCHES)],
            edgecolor="white",
        )
    axes.set_xticks(range(len(categories)), [name.replace(" ", "\n") for name in categories], fontsize=8)
    axes.set(xlim=panel.span, ylabel=panel.axis, ylim=(0, 1.2), yticks=[0, 0.2, 0.4, 0.6, 0.8, 1])
    axes.legend(loc="upper center", ncols=len(panel.series), frameon=False, fontsize=8)


def _matrix(axes: Axes, panel: Matrix) -> None:
    shares = [[cell / max(sum(row), 1) for cell in row] for row in panel.cells]
    axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for y, row in enumerate(panel.cells):
        for x, cell in enumerate(row):
            ink = "white" if shares[y][x] > 0.6 else "black"
            axes.text(x, y, f"{cell:,}\n{shares[y][x]:.0%}", ha="center", va="center", color=ink, fontsize=12)
    axes.set_xticks([0, 1], panel.columns)
    axes.set_yticks([0, 1], panel.rows)


def _roc(axes: Axes, panel: Roc) -> None:
    axes.plot([0, 1], [0, 1], color="#bbbbbb", linewidth=0.7)
    for place, (name, points) in enumerate(panel.series.items()):
        axes.plot(*points, label=one_line(name), color=colour(name, place), linestyle=_DASHES[place % len(_DASHES)])
    axes.set(xlabel="False alarms", ylabel="Recall", xlim=(-0.01, 1), ylim=(0, 1.01))
    axes.legend(loc="lower right", fontsize=7)
