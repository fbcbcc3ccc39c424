"""The lines to quote around the one that answers, and their text."""

from collections.abc import Iterator, Mapping, Sequence

from trustworthy_rag.retrieval.outline import Line
from trustworthy_rag.text.document import Span

USUAL_WORDS, MOST_WORDS = 60, 120
_MOST_FOR_ONE = 108  # leaves room to say that other parts of the question are open
_FEWEST_USUAL = 40  # for each of two parts
_ALSO_ANSWERS = 2.0  # a line whose odds are within this of the best one's
_GAP = "…"


def around(best: Line, lines: Sequence[Line], odds: Mapping[Line, float], share: float = 1.0) -> list[Line]:
    """`lines` are those that may be quoted, in their document's order. `share` is of the words that an answer has.

    Whatever the share, a line keeps its lead-ins and the rest of its sentence, as far as a whole answer could.
    """
    usual, most = max(USUAL_WORDS * share, _FEWEST_USUAL * (share >= 0.5)), MOST_WORDS * share
    chosen = [best]

    def add(line: Line, limit: float) -> bool:
        more = dict.fromkeys([*chosen, *(one for one in line.leads if one.quoted), line])
        fits = len(written([one for one in lines if one in more], lines)[0].split()) <= limit
        chosen[:] = more if fits else chosen
        return fits

    # Where the outermost lead-ins do not fit, the nearest still does.
    if not add(best, _MOST_FOR_ONE) and best.lead and best.lead.quoted:
        chosen.append(best.lead)
    for piece in (line for line in lines if line.chunk is best.chunk and line.span == best.span):
        add(piece, _MOST_FOR_ONE)
    by_odds = sorted(lines, key=lambda line: -odds[line])
    likely = [line for line in by_odds if odds[line] > odds[best] - _ALSO_ANSWERS]
    listed = [line for line in lines if line.lead is best and best.text.endswith(":")]
    siblings = [line for line in likely if line.item and best.item and line.lead is best.lead]
    for line in (*_openers(listed), *siblings):
        add(line, most)
    here = lines.index(best)
    # Of two neighbours, the one after it first.
    nearby = sorted(lines, key=lambda line: (abs(lines.index(line) - here), lines.index(line) < here))
    for line in (*likely, *(one for one in nearby if one.block == best.block), *listed, *by_odds):
        # A lead-in without its list would only tease.
        if line.chunk is best.chunk or line in likely or line in listed:
            first_item = next((one for one in lines if one.lead is line and line.text.endswith(":")), line)
            add(first_item, usual)
    return [line for line in lines if line in chosen]


def _openers(items: Sequence[Line]) -> Iterator[Line]:
    """The first sentence of each."""
    return (
        line for before, line in zip([None, *items], items, strict=False) if not before or before.block != line.block
    )


def written(chosen: Sequence[Line], lines: Sequence[Line]) -> tuple[str, list[Span]]:
    """The quote, and each line's place in it. An ellipsis stands where sentences or items were left out."""
    lacks_a_lead = any(one.quoted and one not in chosen for line in chosen for one in line.leads)
    text, spans = f"{_GAP} " * (lacks_a_lead and not chosen[0].text.startswith(_GAP)), []
    for before, line in zip([None, *chosen], chosen, strict=False):
        if before and lines[lines.index(before) + 1] is not line:
            text = _with_gap(text)
        if before and before.block == line.block:
            text += " "
        elif before:
            text += "\n\n" if before.item and not line.item else "\n"
        if line.item and len(chosen) > 1 and not (before and before.block == line.block):
            text += "  " * sum(one.item and one.quoted for one in line.leads) + line.marker
        spans.append(Span(len(text), len(text) + len(line.text)))
        text += line.text
    last = chosen[-1]
    goes_on = last.item and last.lead in chosen and any(one.lead is last.lead for one in lines[lines.index(last) + 1 :])
    return _with_gap(text) if goes_on else text, spans


def _with_gap(text: str) -> str:
    return text if text.endswith(_GAP) else f"{text} {_GAP}"
