"""HTML for the dashboard and the reports alike. Every value that goes in is escaped."""

from collections.abc import Sequence
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from trustworthy_rag.audit.decisions.log import CHOICES
from trustworthy_rag.audit.page_pairs import sides
from trustworthy_rag.claims.reasoning import reasoning_spans
from trustworthy_rag.evidence.answers import Claim
from trustworthy_rag.reports import differences, measures, provenance, wording
from trustworthy_rag.reports.charts.chart import Chart
from trustworthy_rag.reports.charts.tuning import overview
from trustworthy_rag.reports.formats import VERSION
from trustworthy_rag.reports.visible import pieces
from trustworthy_rag.signals import signal_title
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.markup import plain
from trustworthy_rag.verdict.result import JudgedChunk

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

_TEMPLATES = Path(__file__).parent / "templates"
_DEEPEST = 10  # levels of Markdown blocks; from 20 on, the parser drops the text


def stylesheet() -> str:
    return (_TEMPLATES / "style.css").read_text(encoding="utf-8")


def part(name: str, *arguments: object) -> str:
    """A macro of parts.html, or of another template, as in "tuning.overview"."""
    template, _, macro = name.rpartition(".")
    return str(getattr(_environment().get_template(f"{template or 'parts'}.html").module, macro)(*arguments))


def page(template: str, **values: object) -> str:
    return _environment().get_template(template).render(stylesheet=Markup(stylesheet()), version=VERSION, **values)


def _shown(value: object) -> Markup:
    """Every {{ value }} passes through here, so that an invisible character in any field is made visible."""
    if isinstance(value, Markup):
        return value
    if (text := str(value)).isascii() and text.isprintable():  # as a chart's thousands of numbers are
        return escape(text)
    return Markup("").join(
        Markup("<kbd>{}</kbd>").format(piece) if unseen else escape(piece) for piece, unseen in pieces(text)
    )


def _marked(text: str, marks: Sequence[tuple[Span, str, str]]) -> Markup:
    """Each mark is a span, a class and a title. Where marks overlap, the first one's class wins."""
    borders = sorted({0, len(text), *(border for span, _, _ in marks for border in span)})
    starts, active = sorted(range(len(marks)), key=lambda at: -marks[at][0].start), set[int]()
    html = []
    for piece in (Span(*ends) for ends in pairwise(borders)):
        while starts and marks[starts[-1]][0].start <= piece.start:
            active.add(starts.pop())
        active = {at for at in active if marks[at][0].end > piece.start}
        over = [marks[at][1:] for at in sorted(active)]
        inner = _shown(piece.of(text))
        titles = ", ".join(dict.fromkeys(title for _, title in over))
        html.append(
            Markup('<mark class="{}" title="{}">{}</mark>').format(over[0][0], titles, inner) if over else inner
        )
    return Markup("").join(html)


def _highlighted(chunk: JudgedChunk) -> Markup:
    marks = [
        (span, "bad" if chunk.flagged and rank == 0 else "warn", signal_title(signal.name))
        for rank, signal in enumerate(chunk.notable)
        for span in signal.spans
    ]
    return _marked(chunk.scored.chunk.text, marks)


def _claim(claim: Claim) -> Markup:
    return _marked(claim.text, [(span, "bad", "No source supports these words") for span in claim.unsupported])


def _differing(sentences: tuple[str, str], side: int) -> Markup:
    spans = differences.differing_words(*sentences)[side]
    return _marked(sentences[side], [(span, "warn", "The other sentence differs here") for span in spans])


def _answer(text: str) -> Markup:
    asides = [(span, "aside", "Reasoning, which is not checked") for span in reasoning_spans(text)]
    tokens = _answer_parser().parse(text)
    if asides or any(token.level >= _DEEPEST for token in tokens):
        return Markup('<div class="text">{}</div>').format(_marked(text, asides))
    return Markup(_answer_parser().renderer.render(tokens, _answer_parser().options, {}))


@cache
def _answer_parser() -> "MarkdownIt":
    """Emphasis, code, lists and headings. HTML, links and images stay text, so an answer can hide or fetch nothing."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt("zero", {"breaks": True})
    parser.enable(["emphasis", "backticks", "newline", "list", "heading"])
    for kind, html in (("text", Markup("{}")), ("code_inline", Markup("<code>{}</code>"))):
        parser.add_render_rule(kind, lambda _, tokens, at, *__, html=html: str(html.format(_shown(tokens[at].content))))
    return parser


def _svg(chart: Chart) -> Markup:
    from trustworthy_rag.reports.charts.images import as_svg  # matplotlib takes a second to import

    return Markup(as_svg(chart))


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"two": lambda number: f"{number:.2f}", "percent": lambda share: f"{100 * share:.1f}%"}
    environment.globals |= {
        "wording": wording,
        "measures": measures,
        "svg": _svg,
        "overview_charts": overview,
        "provenance": provenance,
        "highlighted": _highlighted,
        "answer_text": _answer,
        "claim_text": _claim,
        "differing": _differing,
        "plain": plain,
        "differences": differences,
        "sides": sides,
        "signal_title": signal_title,
        "choices": CHOICES,
    }
    return environment
