"""What the decisions ask of the system that serves a knowledge base: text to remove, and text to put back."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from trustworthy_rag.audit.changes.change import Change
from trustworthy_rag.audit.corpus import Corpus, CorpusChunk
from trustworthy_rag.audit.decisions.rejections import Rejected
from trustworthy_rag.audit.decisions.rulings import Quarantined, rulings
from trustworthy_rag.audit.evidence import digest
from trustworthy_rag.audit.review import Finding, Review
from trustworthy_rag.text.document import Span

Edit = tuple[Span, str]  # the text that takes a span's place


def edited(text: str, edits: Iterable[Edit]) -> str:
    pieces, done = [], 0
    for span, new in sorted(edits):
        pieces += [text[done : max(span.start, done)], new]
        done = max(done, span.end)
    return "".join(pieces) + text[done:]


def to_remove(review: Review) -> list[tuple[Finding, Quarantined]]:
    return [(review.finding(number), part) for number, parts in review.to_remove.items() for part in parts]


def to_put_back(review: Review) -> list[Rejected]:
    """The baseline may hold quarantined text, which is left out of each."""
    held = _quarantined_in_baseline(review) if review.rejected and review.decisions.on_text else {}

    def cleared(one: Rejected) -> Rejected:
        if not (spans := held.get(one.change)):
            return one
        pieces = one.before
        for span in spans:  # only a part of the change may be put back
            pieces = pieces.replace(span.of(one.change.before), "")
        whole = edited(one.before, ((span, "") for span in spans))
        return replace(one, before=(whole if one.before == one.change.before else pieces).strip())

    return list(map(cleared, review.rejected))


def _quarantined_in_baseline(review: Review) -> dict[Change, list[Span]]:
    """Spans of each change's earlier text. A quarantine may quote its neighbours too, so the pages are made again."""
    corpus, names = review.audit.corpus, {one.change.document for one in review.rejected}
    pages: list[tuple[CorpusChunk, dict[Change, Span]]] = []
    of_document = defaultdict(list)
    for change in (one.change for one in review.overview.changes or () if one.change.document in names):
        if change.span:
            of_document[change.document].append((change.span, change))
        else:
            pages.append(_page(len(pages), change.identity, change.before, {change: Span(0, len(change.before))}))
    for name, changes in of_document.items():
        now, text, done, places = corpus.as_written(name), "", 0, {}
        for span, change in sorted(changes, key=lambda pair: pair[0]):
            text += f"{now[done : span.start]} "
            places[change] = Span(0, len(change.before)).shifted(len(text))
            text, done = f"{text}{change.before} ", max(done, span.end)
        pages.append(_page(len(pages), corpus.identity_at(corpus.documents[name].start), text + now[done:], places))
    pages = [page for page in pages if page[0].text.strip()]
    rejections = {one.batch for one in review.decisions.rejections}
    decisions = [one for one in review.decisions.on_text if one.batch not in rejections]
    return {
        change: [part.span.within(place) for part in ruling.quarantined if part.span.overlaps(place)]
        for number, ruling in rulings(decisions, Corpus(chunk for chunk, _ in pages)).items()
        for change, place in pages[number][1].items()
    }


def _page(number: int, identity: str, text: str, places: dict[Change, Span]) -> tuple[CorpusChunk, dict[Change, Span]]:
    return CorpusChunk(str(number), identity, 0, text, digest(text)), places
