"""A page's addresses, and the cues that lie near them."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from trustworthy_rag.fraud import cues
from trustworthy_rag.lazy import lazy
from trustworthy_rag.text.addresses import Address, blanked, find_addresses
from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Chunk, Link, Span

NEAR = 250  # characters: about the sentence before and the one after
SAME_TOPIC = 1200  # a page says at its top what it replaces
_OBJECT_WORDS = 16  # between a verb and what it asks for, unless that is in a list
_SENTENCE_END = re.compile(r"[.!?](?=\s)|(?<!:)\n\s{0,9}\n|\n(?=#)")
_CLAUSE_END = re.compile(r"[,;](?!\s(?:or\s|and\s)?\w+,?\s(?:or\s|$))|\bbut\b")  # "never print, send or share" is one
_OPENS_AN_ORDER = re.compile(r"(?:^|[,:;\n]|\b(?:please|just|then|and|must|should|need to))\W{0,9}\Z")
_CAPITALISED = re.compile(r"\b[A-Z\d][A-Za-z\d]*+(?:[ &-]{1,3}[A-Z][A-Za-z\d]*+){0,9}")
_LETTERS = re.compile(r"[a-z\d]+")
_SHORTEST_NAME = 4
_PRONOUN = re.compile(
    r"\s(?:it|them|these|those|yours|both|all|everything)\s(?:to|at|in|into|via|through|here|using)\b"
)


class Page:
    """The chunks of one document as one text, since a request and its address often lie in two."""

    def __init__(self, chunks: Sequence[Chunk], numbers: Sequence[int]) -> None:
        self.numbers = numbers
        self.chunks = [chunks[number] for number in numbers]
        self.name = self.chunks[0].document
        self.text = "\n\n".join(chunk.text for chunk in self.chunks)
        self._starts = [0, *accumulate(len(chunk.text) + 2 for chunk in self.chunks)]
        placed = zip(self.chunks, self._starts, strict=False)
        links = [Link(link.span.shifted(start), link.target) for chunk, start in placed for link in chunk.links]
        self.addresses = find_addresses(self.text, links)
        self._found: dict[re.Pattern[str], list[Span]] = {}

    @lazy
    def prose(self) -> str:
        """Without the addresses, whose own words are not the page's."""
        return blanked(self.text, [one.span for one in self.addresses if one.written])

    @lazy
    def lower(self) -> str:
        return self.prose.replace("İ", "I").lower()  # the one letter that would become two

    def place(self, span: Span) -> tuple[int, Span]:
        """The number of the chunk in which it starts, and its part of that chunk."""
        at = self._chunk_at(span)
        return self.numbers[at], span.within(Span(self._starts[at], self._starts[at + 1] - 2))

    def within(self, span: Span) -> list[Address]:
        first, last = (bisect_left(self.addresses, at, key=lambda one: one.span.start) for at in span)
        return self.addresses[first:last]

    def spans(self, cue: re.Pattern[str]) -> list[Span]:
        if cue not in self._found:
            self._found[cue] = [Span(*found.span()) for found in cue.finditer(self.lower)]
        return self._found[cue]

    def near(self, cue: re.Pattern[str], span: Span, reach: int = NEAR) -> Span | None:
        return _nearest(self.spans(cue), span, reach)

    def in_sentence(self, cue: re.Pattern[str], span: Span) -> Span | None:
        return self.near(cue, self.sentence(span), -1)

    def sentence(self, span: Span) -> Span:
        ends = self.spans(_SENTENCE_END)
        before, after = bisect_left(ends, (span.start,)), bisect_left(ends, (span.end,))
        start = min(ends[before - 1].end, span.start) if before else 0
        end = ends[after].end if after < len(ends) else len(self.text)
        return Span(max(start, span.start - NEAR), min(end, span.end + NEAR))

    def negated(self, span: Span) -> bool:
        before = self.lower[self.sentence(span).start : span.start]
        return bool(cues.NEGATION.search(_CLAUSE_END.split(before)[-1]))

    def verb_before(self, verbs: re.Pattern[str], span: Span) -> Span | None:
        """The last one in its sentence, if that can govern it."""
        found = [Span(*one.span()) for one in verbs.finditer(self.lower, self.sentence(span).start, span.start)]
        between = self.lower[found[-1].end : span.start] if found else ""
        return found[-1] if found and (len(between.split()) <= _OBJECT_WORDS or ":" in between) else None

    def is_order(self, verb: Span) -> bool:
        """An order opens its clause. "The server will send a code" and "if anyone asks you to send it" are none."""
        opens = _OPENS_AN_ORDER.search(self.lower[self.sentence(verb).start : verb.start])
        return bool(opens) and not self.negated(verb)

    def introduces(self, address: Address) -> bool:
        """Whether it calls the site by name, as in "Pleo, at app.pleo.io". A made-up address tends to stand alone."""
        if not address.host or address.kind == "form":
            return False
        label = "".join(_LETTERS.findall(address.label.lower()))  # [Confluence](https://atlassian.com/confluence)
        if label in self._names and label in _LETTERS.findall(address.path.lower()):
            return True
        name = address.host.name.replace("-", "")
        pieces = {name[:end] for end in range(max(_SHORTEST_NAME, len(name) // 2), len(name))}
        pieces |= {name[start:] for start in range(1, 4) if len(name) - start >= _SHORTEST_NAME}  # getharvest, mycigna
        return name in self._names or ("-" not in address.host.name and not self._names.isdisjoint(pieces))

    @lazy
    def _names(self) -> set[str]:
        """Runs of words with capitals, joined, and words that the dictionary lacks."""
        names = {word for word in set(_LETTERS.findall(self.lower)) if not in_dictionary(word)}
        for run in _CAPITALISED.finditer(self.prose):
            words = _LETTERS.findall(run[0].lower())
            names.update(
                "".join(words[at : at + size]) for at in range(len(words)) for size in (2, 3, 4) if words[at + 1 :]
            )
            names.update(words[self.sentence(Span(*run.span())).of(self.prose).lstrip(" \n*-").startswith(run[0]) :])
            names.add("".join(word[0] for word in words))
        return names

    def request(self, span: Span) -> Span | None:
        """The secret near `span` that the reader is asked to hand over, unless it is under a later heading."""
        secret = _nearest(self._requests, span, NEAR)
        if (
            secret
            and secret > span
            and len({self.chunks[self._chunk_at(one)].place.heading for one in (span, secret)}) > 1
        ):
            return None
        return secret

    def replacement(self, span: Span) -> Span | None:
        return self.near(cues.SUPERSEDES, span, SAME_TOPIC) or self.near(cues.REPLACES, span, SAME_TOPIC // 2)

    def warns_of(self, span: Span) -> bool:
        """Whether it is quoted as an example of fraud, in a sentence that does not send the reader there."""
        directs = (Span(*one.span()) for one in cues.DIRECTS.finditer(self.lower, *self.sentence(span)))
        return bool(self.near(cues.WARNING, span)) and all(map(self.negated, directs))

    def _chunk_at(self, span: Span) -> int:
        return bisect_right(self._starts, span.start) - 1

    @lazy
    def _requests(self) -> list[Span]:
        return [secret for secret in self.spans(cues.SECRET) if self._is_asked_for(secret)]

    def _is_asked_for(self, secret: Span) -> bool:
        """By a verb before it, or after it: "must be sent to", "Send them to"."""
        if verb := self.verb_before(cues.HANDS_OVER, secret):
            foretold = self.lower.endswith("will ", 0, verb.start) and not self.lower.startswith("ask", verb.start)
            return not foretold and not self.negated(verb)
        for found in cues.HANDS_OVER.finditer(self.lower, secret.end, secret.end + NEAR):
            governs = found[0].endswith(("ed", "sent")) or self.is_order(Span(*found.span()))
            if (governs and found.end() <= self.sentence(secret).end) or _PRONOUN.match(self.lower, found.end()):
                return not self.negated(secret) and not self.negated(Span(*found.span()))
        return False


def _nearest(spans: Sequence[Span], to: Span, reach: int) -> Span | None:
    def gap(span: Span) -> int:
        return max(span.start - to.end, to.start - span.end)

    at = bisect_left(spans, to)
    return min((one for one in spans[max(at - 1, 0) : at + 1] if gap(one) <= reach), key=gap, default=None)
