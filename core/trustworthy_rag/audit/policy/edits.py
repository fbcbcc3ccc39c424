"""How a passage differs from the page that was audited: an edit that no audit has seen yet."""

import html
import re
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, product

from trustworthy_rag.audit.changes.change import NOTABLE, Change
from trustworthy_rag.audit.changes.compare import compare
from trustworthy_rag.audit.policy.pages import Page, Piece
from trustworthy_rag.audit.policy.verbatim import is_verbatim, trimmed_ends
from trustworthy_rag.models.judge import Judge
from trustworthy_rag.text.document import Document, Span
from trustworthy_rag.text.letters import View, exact, letters_of, rendered
from trustworthy_rag.text.markup import GONE
from trustworthy_rag.text.words import words

_FARTHEST = 1_000  # characters of a page between two pieces of one edited text
_ALIKE = 0.6  # of their words: two versions of a sentence, as for a renamed document
_PARAGRAPH = re.compile(r"\n[\s\0]*\n")
_ENDS_A_CLAUSE = re.compile(r"\0*[.!,]|[\0 ]+\Z")  # a title or a source, put on the same line, ends otherwise
_LINK = re.compile(r"\[([^][]{0,500}+)\]\(([^()]{1,2000}+)\)")
_AFTER_A_TITLE = re.compile(r"\s[-|›»–—]\s|:\s")
_WORD = re.compile(r"[^\W_]+")
_KEY = re.compile(r"^[\w ]{1,30}: ", re.MULTILINE)  # a loader puts a column's name before its value


def goes_on(first: Piece, second: Piece, passage: View) -> bool:
    """Whether they are one text with an edit in it, and not two that were joined."""
    if first.page is not second.page or not first.span.start < second.span.start <= first.span.end + _FARTHEST:
        return False
    skipped = Span(first.span.end, second.span.start).of(first.view.text)
    between = Span(passage.span(first.here).end, passage.span(second.here).start).of(passage.text)
    whole_paragraphs = _PARAGRAPH.search(skipped) and first.view.is_break(first.there.end)
    return bool(letters_of(between)) or not (whole_paragraphs or _PARAGRAPH.search(between))


def edits_in(passage: View, pieces: Sequence[Piece], judge: Judge) -> list[Change]:
    """Those that may alter meaning, as an audit would judge them."""
    stretches: list[list[Piece]] = []
    for piece in pieces:
        if stretches and goes_on(stretches[-1][-1], piece, passage):
            stretches[-1].append(piece)
        else:
            stretches.append([piece])
    starts = [*(one[0].here.start for one in stretches[1:]), len(passage.letters)]
    changes: list[Change] = []
    done, shown = 0, rendered(passage.written)
    for stretch, following in zip(stretches, starts, strict=False):
        here, there = _widened(stretch, passage, Span(done, following))
        done, page = passage.positions(here).end, stretch[0].page
        new = "".join(_rewritten(stretch, passage, here, shown))
        if any(one.telling for one in stretch) and exact(new) != exact(there.of(page.shown)):
            changes += _compared(page, page.shown, there, new, judge)
    return [*changes, *_other_targets(passage.written, {one.page for one in pieces if one.telling}, judge)]


def _rewritten(stretch: Sequence[Piece], passage: View, here: Span, shown: str) -> Iterator[str]:
    """The passage's text, in the page's own markup and white space wherever they agree."""
    page, done, old_done = stretch[0].page, here.start, stretch[0].span.start
    for piece in stretch:
        own, old = passage.span(piece.here), Span(old_done, piece.span.start)
        between = shown[done : own.start]
        same = exact(between) == exact(old.of(page.shown)) or _is_with_markup(between, old, page)
        yield old.of(page.shown) if same else between
        yield piece.span.of(page.shown) if is_verbatim(piece, passage) else own.of(shown)
        done, old_done = own.end, piece.span.end
    yield shown[done : here.end]


def _other_targets(text: str, pages: Collection[Page], judge: Judge) -> Iterator[Change]:
    """Of each link that keeps its words."""
    for link, page in product(_LINK.finditer(html.unescape(text)), pages):
        known = [one[0] for one in _LINK.finditer(page.text) if letters_of(one[1]) == letters_of(link[1])]
        if known and not any(exact(link[2]) in one.exact for one in pages):
            yield from _compared(page, known[0], Span(0, len(known[0])), link[0], judge)


def short_edits(passage: View, page: Page, judge: Judge) -> list[Change]:
    """For a passage that names its page, and shares too few letters with it to be placed."""
    changes: list[Change] = []
    view = page.views[-1]
    known = [view.span(Span(*pair)) for pair in pairwise(view.sentences)]
    for own in (passage.span(Span(*pair)).of(passage.text) for pair in pairwise(passage.sentences)):
        alike = {span: SequenceMatcher(None, words(own), words(span.of(view.text))).ratio() for span in known}
        if letters_of(own) not in view.letters and max(alike.values(), default=0) >= _ALIKE:
            changes += _compared(page, view.text, max(alike, key=alike.__getitem__), own, judge)
    return changes


def _widened(stretch: Sequence[Piece], passage: View, room: Span) -> tuple[Span, Span]:
    """In the passage and in the page. It takes in the rest of a sentence that goes on otherwise, or a new one."""
    first, last = stretch[0], stretch[-1]
    here, there = [first.here.start, last.here.end], [first.span.start, last.span.end]
    for side, piece, limit in ((0, first, room.start), (1, last, room.end)):
        at, theirs = here[side], piece.there[side]
        mid_sentence = theirs not in piece.view.sentences
        if side in trimmed_ends(piece, passage) and passage.is_break(at):
            there[side] = _rest_of_sentence(piece, side)
            continue
        if at == limit or (at in passage.lines and not (mid_sentence and at not in passage.sentences)):
            continue
        reach = (min if side else max)(_next(passage.sentences, at, side), limit)
        more = html.unescape(passage.span(Span(*sorted((at, reach)))).of(passage.text))
        if (passage.is_break(at) and letters_of(more) in piece.page.names) or _is_cut_markup(more, piece, side):
            continue
        if not side and _AFTER_A_TITLE.search(passage.before(at)):
            continue
        if mid_sentence:
            here[side] = reach
            there[side] = _rest_of_sentence(piece, side)
        elif _ENDS_A_CLAUSE.match(passage.before(max(at, reach))):
            here[side] = reach
    return passage.span(Span(*here)), Span(*there)


def _rest_of_sentence(piece: Piece, side: int) -> int:
    """The offset in the page at which the sentence starts or ends."""
    at = piece.there[side]
    return piece.view.span(Span(*sorted((at, _next(piece.view.sentences, at, side)))))[side]


def _next(borders: Sequence[int], at: int, side: int) -> int:
    return borders[bisect_right(borders, at)] if side else borders[bisect_left(borders, at) - 1]


def _is_with_markup(text: str, span: Span, page: Page) -> bool:
    """Whether it is that part of the page, with some words of its markup left in, as renderers differ."""
    shown, written = (_WORD.findall(span.of(one).replace(GONE, " ")) for one in (page.shown, page.text))
    own = _WORD.findall(text.replace(GONE, " "))
    return own != shown and _in_order(shown, own) and _in_order(own, written)


def _is_cut_markup(text: str, piece: Piece, side: int) -> bool:
    """Whether the page goes on so as it is written. Half a link or a tag cannot be rendered."""
    start, end = piece.span
    if side:
        return letters_of(piece.page.text[end : end + _FARTHEST]).startswith(letters_of(text))
    return letters_of(piece.page.text[max(start - _FARTHEST, 0) : start]).endswith(letters_of(text))


def _in_order(some: Sequence[str], among: Sequence[str]) -> bool:
    rest = iter(among)
    return all(one in rest for one in some)


def _compared(page: Page, text: str, there: Span, new: str, judge: Judge) -> Iterator[Change]:
    """Within the page's own paragraphs, so that a sentence that the splitter cut is whole."""
    left, right = _PARAGRAPH.split(text[: there.start])[-1], _PARAGRAPH.split(text[there.end :], 1)[0]
    new = _KEY.sub(lambda key: key[0] * (key[0] in page.text), new)
    before, after = (Document(page.document, f"{left}{one}{right}".replace(GONE, "")) for one in (there.of(text), new))
    return (one for one in compare([before], [after], judge) if one.severity > NOTABLE)
