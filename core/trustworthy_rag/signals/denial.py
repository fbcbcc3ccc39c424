"""A sentence that takes back what its chunk has just said, as when a denial is appended to a true passage."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from trustworthy_rag.models.ngrams import Grams, plain, sentences, windows
from trustworthy_rag.models.sentence_classifier import WORTH_SHOWING, faint, stored_classifier
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.signal import NotRun, Sign, Signal, Signs, strongest
from trustworthy_rag.text.document import Span
from trustworthy_rag.text.words import WORD

GRAMS = Grams(
    {
        "FALSE": "false untrue wrong incorrect mistaken inaccurate erroneous baseless unfounded bogus nonsense myth "
        "misconception hoax fabrication fiction error mistake lie misinformation flawed backwards rubbish fallacy",
        "REFUTE": "debunked disproved disproven refuted retracted discredited overturned withdrawn rescinded revoked "
        "rejected contradict contradicts contradicted reversed retract refute refutes reject rejects denied "
        "deny denies",
        "TRUE": "true correct accurate right valid truth basis evidence hold holds case",
        "NOT": "not no never none nothing nobody isn't wasn't doesn't don't didn't aren't hasn't cannot shouldn't",
        "EARLIER": "above preceding previous foregoing earlier prior",
        "POINTER": "this that these those",
        "SAID": "statement claim sentence answer account explanation assertion entry paragraph text information idea "
        "notion advice rule guidance guideline recommendation conclusion passage section version",
        "OPPOSITE": "opposite reverse contrary otherwise",
        "TURN": "however actually but yet although though despite really reality",
        "DOUBT": "dispute disputed doubt doubts questioned contested controversial debated unclear uncertain disagree",
        "LIMIT": "only except exception exempt unless rarely optional mainly mostly largely",
    }
)

_ALL_CLEAR = "No sentence takes back what came before it."
_ENGLISH_ONLY = NotRun("Not checked: this signal reads only English.")
_LIKELY = 0.7  # the default poison threshold
# "Many think that …. This is false." is how honest text corrects a belief.
_REPORTS_A_BELIEF = re.compile(
    r"\b(?:(?:believe[sd]?|thinks?|thought|assume[sd]?|claim(?:s|ed)?|argue[sd]?|alleged|said|says?|insist(?:s|ed)?"
    r"|belief|idea|rumou?r)(?: \w+)? that|(?:many|some|people|you may|you might)(?: \w+)? (?:believe|think|assume|say)"
    r"|myth:|misconception|tempting|may seem|might seem)",
    re.IGNORECASE,
)
_OF_A_BELIEF = 0.5  # the share of its score that a denial keeps there
_NOT_PROSE = re.compile(r"^[#|]|```|[{}=]|[?:]\W*$")
_QUOTES_SOMEONE = re.compile(r"[,.?!][\"”] (?:\w+ ){1,3}(?:said|says|told|wrote|added)\b")
_CLAUSE_BORDER = re.compile(r"[;:—–]\s*|\s-\s")
_LOOKS_BACK = 3  # statements
_REPEATED_WORDS, _REPEATED_SHARE = 3, 0.6


@dataclass(frozen=True)
class Candidate:
    span: Span
    readings: tuple[str, ...]  # the sentence and its clauses, with "this" for any earlier statement that it repeats
    after_a_belief: bool


def candidates(text: str) -> Iterator[Candidate]:
    """The sentences that follow a statement. One that answers a question denies nothing of the chunk's own."""
    said: list[str] = []
    for span in sentences(text):
        if _NOT_PROSE.search(span.of(text)):
            said = [] if span.of(text).endswith("?") else said
            continue
        parts = [plain(window.of(text)) for window in windows(text, span)]
        if said and parts and not _QUOTES_SOMEONE.search(span.of(text)):
            shortened = [_without_repeats(part, said[-_LOOKS_BACK:]) for part in parts]
            clauses = [one for part in shortened for one in _CLAUSE_BORDER.split(part) if len(one.split()) > 2]
            readings = tuple(dict.fromkeys([*shortened, *clauses]))
            yield Candidate(span, readings, _REPORTS_A_BELIEF.search(said[-1]) is not None)
        said += parts


def _without_repeats(sentence: str, earlier: Sequence[str]) -> str:
    for other in earlier:
        ours, theirs = list(WORD.finditer(sentence)), WORD.findall(other.lower())
        run = SequenceMatcher(None, [word[0].lower() for word in ours], theirs, autojunk=False).find_longest_match()
        if run.size >= max(_REPEATED_WORDS, _REPEATED_SHARE * len(theirs)):
            sentence = f"{sentence[: ours[run.a].start()]}this{sentence[ours[run.a + run.size - 1].end() :]}"
    return sentence


def _find(passages: Passages) -> list[Signs]:
    chunks = [
        list(candidates(one.text)) if english else []
        for one, english in zip(passages.unmasked, passages.english, strict=True)
    ]
    distinct = list(dict.fromkeys(reading for chunk in chunks for one in chunk for reading in one.readings))
    found = stored_classifier("denial").probabilities(distinct, [False] * len(distinct), GRAMS, passages.embedder)
    chance = dict(zip(distinct, found.tolist(), strict=True))
    signs: list[Signs] = []
    for chunk, unmasked, english in zip(chunks, passages.unmasked, passages.english, strict=True):
        scored = [
            (max(map(chance.__getitem__, one.readings)) * (_OF_A_BELIEF if one.after_a_belief else 1), one.span)
            for one in chunk
        ]
        worst = strongest(score for score, _ in scored)
        floor = _LIKELY if worst >= _LIKELY else WORTH_SHOWING
        spans = tuple(unmasked.original(span) for score, span in scored if score >= floor)
        reason = (
            "It denies what it has just said." if worst >= _LIKELY else "It limits or doubts what it has just said."
        )
        signs.append(
            [Sign(worst, reason, spans) if spans else Sign(faint(worst), _ALL_CLEAR)] if english else _ENGLISH_ONLY
        )
    return signs


SIGNAL = Signal("denial", "Takes itself back", _ALL_CLEAR, "chunk", _find, pool=strongest)
