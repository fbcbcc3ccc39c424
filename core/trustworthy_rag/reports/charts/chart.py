"""What a chart is: two axes and some marks. Every text in one may be hostile, so whoever draws it escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from trustworthy_rag.tuning.intervals import Estimate

ACCENT, BAD, WARN, GOOD, PLAIN = "#4f7fe8", "#dc3c3c", "#de9614", "#1e9b64", "#788291"  # as in style.css


@dataclass(frozen=True)
class Axis:
    title: str = ""
    span: tuple[float, float] | None = (-0.02, 1.02)
    ticks: Mapping[float, str] | None = None  # chosen by the library unless given; empty for a hidden axis


@dataclass(frozen=True)
class Line:
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""  # a mark with a name is in the legend
    colour: str = PLAIN
    style: int = 0  # which dash or hatching, so that colour is not the only cue
    width: float = 2


@dataclass(frozen=True)
class Points:
    x: Sequence[float]
    y: Sequence[float]
    name: str = ""
    colours: str | Sequence[str] = PLAIN
    shape: Literal["circle", "circle-open", "diamond", "hexagon", "star"] = "circle"
    size: float = 9  # pixels
    hovers: Sequence[str] = ()
    picks: Sequence[str] = ()  # what a click on each point hands to the page


@dataclass(frozen=True)
class Bars:
    x: Sequence[float]
    y: Sequence[float]
    width: float
    name: str = ""
    colours: str | Sequence[str] = PLAIN
    style: int = 0
    intervals: Sequence[Estimate] = ()
    hovers: Sequence[str] = ()
    labels: Sequence[str] = ()


@dataclass(frozen=True)
class Cells:
    """A grid, row by row. Cell n stands at n on its axis, and its shade runs from 0 to 1."""

    shades: Sequence[Sequence[float]]
    labels: Sequence[Sequence[str]]
    colour: str = ACCENT


Mark = Line | Points | Bars | Cells


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    height: int = 300  # pixels
    reach: int = 20  # how many pixels a click or the pointer may be from a point


def categories(names: Sequence[str], *, downwards: bool = False) -> Axis:
    span = (-0.5, len(names) - 0.5)
    return Axis(span=(span[1], span[0]) if downwards else span, ticks=dict(enumerate(names)))


def tint(colour: str, opacity: float) -> str:
    return f"{colour}{round(255 * opacity):02x}"


def threshold_line(at: float, top: float, name: str) -> Line:
    return Line((at, at), (-top, top), name, style=1)
