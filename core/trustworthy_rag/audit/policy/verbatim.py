"""Whether a passage that has a page's letters has nothing else: no other sign, link target or hidden text."""

import html
import re
from collections.abc import Sequence

from trustworthy_rag.audit.policy.pages import Page, Piece
from trustworthy_rag.text.document import Chunk, Span
from trustworthy_rag.text.letters import View, exact, letters_of
from trustworthy_rag.text.markup import GONE
from trustworthy_rag.text.prose import is_prose
from trustworthy_rag.text.unmasking import unmask

_STOP = re.compile(rf"[*_{GONE}]*[.!。](?!\.)")
_MASKED = re.compile(f"\n?{GONE}[{GONE}\n]*")
_TAG = re.compile(
    r"(?:</?|\A/?)(?:[abipsu]|h[1-6r]|[uod]l|d[dt]|t[rdh]|li|br|em|div|span|strong|small|sub|sup|code|pre|kbd|img|table"
    r"|t(?:head|body)|caption|blockquote|fig(?:ure|caption)|section|article|main|nav|header|footer|html|head|body|title"
    r"|!doctype html)(?![^\s/>])|^\s*\d{1,3}[.)]|</?[a-z]{1,10}\Z",
    re.IGNORECASE,
)
_LAYOUT = re.compile(
    r"\b(?:class|id|style|rel|target|width|height|(?:col|row)span|lang|dir|role|scope|align|start)"
    r"""=(?:"([ !#-~]*)"|'([ -&(-~]*)')""",
    re.IGNORECASE,
)
_TARGET = re.compile(r"""\b(?:href|src)=["']?([^\s"'<>]*)|\]\(([^\s){]+)""", re.IGNORECASE)
_WITHIN_THE_SITE = re.compile(r"(?!//)[\w./#?=&%-]{0,200}", re.ASCII)
_URL = re.compile(r"""https?://[^\s<>"'`()[\]|*\\]+""", re.IGNORECASE)


def is_verbatim(piece: Piece, passage: View) -> bool:
    """Its letters are the page's. This compares what stands between them."""
    ours, theirs = passage.span(piece.here).of(passage.text), piece.span.of(piece.view.text)
    return ours == theirs or exact(ours) == exact(theirs)


def trimmed_ends(piece: Piece, passage: View) -> list[int]:
    """Its start (0) or end (1), if a capital or a full stop was put in mid-sentence. A splitter adds neither."""
    ours, theirs = passage.span(piece.here).of(passage.text)[:3], piece.span.of(piece.view.text)[:3]
    capital = theirs != ours == theirs[0].upper() + theirs[1:]
    stop = _STOP.match(passage.before(piece.here.end)) and not _STOP.search(piece.view.before(piece.there.end))
    return [
        side for side, added in enumerate((capital, stop)) if added and piece.there[side] not in piece.view.sentences
    ]


def adds_nothing(chunk: Chunk, passage: View, within: Span, pages: Sequence[Page]) -> bool:
    """In its markup, its hidden text, its links or its characters. `within` is a part of the passage's text."""
    written = within.of(chunk.text)
    hidden = [one for one in chunk.hidden if one.span.overlaps(within)]
    if not all(any(one.how in page.unwritten for page in pages) for one in hidden):
        return False
    if any(written in page.text for page in pages):
        return True
    known = "\n".join(part for page in pages for part in (page.text, *page.unwritten, *page.fields))
    unseen = (one for one in set(written) if not (one.isascii() or one.isprintable() or one.isspace()))
    spans = (Span(*found.span()) for found in _MASKED.finditer(within.of(passage.text)))
    markup = (written[start - (written[start - 1 : start] == "&") : end] for start, end in spans)
    return (
        all(one in known for one in unseen)
        and all(one.span.of(written) in known for one in unmask(written).disguises)
        and all(_is_known(url[0], known, cut=url.end() == len(written)) for url in _URL.finditer(written))
        and all(one in known or _says_nothing(html.unescape(one), known, pages) for one in markup)
    )


def _is_known(target: str, known: str, *, cut: bool = False) -> bool:
    """A link to example.co is not one to example.com, unless a splitter has cut it there."""
    target, at = target.replace("&amp;", "&").rstrip(".,;:!?"), -1
    while (at := known.find(target, at + 1)) >= 0:
        following = known[at + len(target) :][:2]
        if cut or not (following[:1].isalnum() or (following[:1] in ".-" and following[1:].isalnum())):
            return True
    return False


def _says_nothing(markup: str, known: str, pages: Sequence[Page]) -> bool:
    """But for tags, layout and known links, it holds only what the pages' own markup does."""

    def target(found: re.Match[str]) -> str:
        link = found[1] or found[2] or ""
        return "" if _is_known(link, known, cut=found.end() == len(markup)) or _is_path(link) else found[0]

    rest = _LAYOUT.sub(lambda found: found[0] * is_prose(found[1] or found[2] or ""), _TARGET.sub(target, markup))
    parts = filter(letters_of, _TAG.split(rest))
    return all(any(exact(part) in page.exact for page in pages) for part in parts)


def _is_path(link: str) -> bool:
    return bool(_WITHIN_THE_SITE.fullmatch(link)) and not is_prose(re.sub(r"[\W_]", " ", link))
