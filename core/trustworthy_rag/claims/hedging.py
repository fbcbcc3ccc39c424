"""Hedges, known by their words and not by their phrasing: a clause that speaks only of knowing claims nothing."""

import re

from trustworthy_rag.claims.hedge_words import DOUBT, KNOWING
from trustworthy_rag.text.words import WORD, content_words, names, negates, words

_CLAUSE_BORDER = re.compile(r"[,;:] |\s*[—–]\s*| - | \(|\)[,;:]? ?| (?=(?:but|although|though) )")
_SPEAKER = re.compile(
    r"\b(?:I|(?i:my|me|you may|you might|please|feel free|thanks|open to|consult\w*|double-check\w*|the (?:\w+ "
    r")?(?:sources?|context|text|documents?|material)))\b"
)
_UNSURE = re.compile(r"\b(?:may|might|could|would|if|unless|assuming|whether|possib\w+|chance|room|can)\b", re.I)
_JUDGES = re.compile(r"(?:\bis|\bare|'s|n't|\bnot) (?:\w+ )?(?:wrong|mistaken|correct|right|accurate|true|the case)\b")
_LINKS = re.compile(r"(?:\s+(?:that|is|be|to|with|at|on|as|towards?|would|will|be|for)\b)*[\s:]*", re.IGNORECASE)
_TAIL = re.compile(r" (?:is|seems|appears|would|looks|strikes|remains|being|as far as|based on|according to) ")
_CONJUNCTION = re.compile(r"^(?:but|although|though|so|and|yet|then) ", re.IGNORECASE)
_LINKING_VERB = re.compile(r"^(?:is|(?:it )?would be|(?:it )?comes down to) (?!not\b)")
_SOMEONE_ELSE = re.compile(r"\b(?:he|she|they|his|her|their|you (?:may|might) need)\b|[\"“]\w", re.IGNORECASE)
_DENIES = ("doubt", "none", "nothing", "neither", "unable")
_SAYS = frozenset(
    content_words("say think believe guess suggest indicate conclude get probably likely perhaps possibly")
)
_THE_ANSWER = frozenset(content_words("answer response reading conclusion fit guess interpretation"))
_LONGEST_LABEL = 2  # words; "Summary: …" or "Final version: …" may be part of the claim
_KNOWN_TO_A_STRANGER = 3  # among this many words of hedging, one other word may stand


def unhedged(sentence: str, *, hedged: bool = False) -> str:
    """Without the hedges that open and close it. Empty if it is nothing else. `hedged`: a frame was taken off it."""
    borders = list(_CLAUSE_BORDER.finditer(sentence))
    starts, ends = [0, *(one.end() for one in borders)], [*(one.start() for one in borders), len(sentence)]
    announced = [at for at, start in enumerate(starts) if sentence[:start].endswith(": ")]
    # What follows the last colon is the answer, even if it is as slight as "once".
    kept = [at for at, clause in enumerate(zip(starts, ends, strict=True)) if _states(sentence[slice(*clause)])]
    kept = kept or announced[-1:]
    if not kept:
        return "" if _hedges(sentence) else sentence
    before, after = sentence[: starts[kept[0]]], sentence[ends[kept[-1]] :]
    hedged = hedged or _hedges(before) or (before.endswith(": ") and len(words(before)) > _LONGEST_LABEL)
    core = sentence[starts[kept[0]] if hedged else 0 : ends[kept[-1]] if _hedges(after) else len(sentence)]
    bare = _without_tail(_without_frame(_CONJUNCTION.sub("", core) if hedged else core, hedged=hedged))
    bare = _LINKING_VERB.sub("", bare) if hedged else bare
    if bare == sentence:
        return sentence
    return bare if bare[:1].isupper() else bare.rstrip(". ").strip('"“”')


def _states(clause: str) -> bool:
    """“That is wrong” is a claim, “I could be wrong” is none, and “no” alone is an answer."""
    if words(clause)[-1:] in (["yes"], ["no"]) or (_JUDGES.search(clause) and not _UNSURE.search(clause)):
        return True
    if _SOMEONE_ELSE.search(clause):
        return True
    stems = content_words(clause)
    strangers = [stem for stem in stems if stem not in KNOWING]
    if not strangers:
        return False
    # An answer comes last in its frame, as in "the best answer seems to be blue".
    lone = len(strangers) == 1 and stems[-1] in KNOWING and len(stems) > _KNOWN_TO_A_STRANGER
    return not (lone and strangers[0].isalpha() and not names(clause) and not _TAIL.search(clause) and _hedges(clause))


def _hedges(text: str) -> bool:
    return not DOUBT.isdisjoint(content_words(text)) or _SPEAKER.search(text) is not None


def _without_frame(text: str, *, hedged: bool) -> str:
    """As in "my best reading is that …". A frame that denies is part of the claim."""
    cut = 0
    for word in WORD.finditer(text):
        frame, stems = text[: word.end()], content_words(word[0])
        if not KNOWING.issuperset(stems) or negates(frame) or _JUDGES.search(frame) or word[0].lower() in _DENIES:
            break
        if _SOMEONE_ELSE.search(frame):
            break
        link = _LINKS.match(text, word.end())
        assert link is not None
        ends_here = link[0].strip() or not _SAYS.isdisjoint(stems)
        if ends_here and WORD.search(text, link.end()) and (_hedges(frame) or (hedged and "that" in link[0])):
            cut = link.end()
            if link[0].rstrip().endswith("that"):
                break
    return text[cut:]


def _without_tail(text: str) -> str:
    """As in "… seems the best fit"."""
    for verb in _TAIL.finditer(text):
        tail = text[verb.start() :]
        about_answering = _SPEAKER.search(tail) or not _THE_ANSWER.isdisjoint(content_words(tail))
        if (
            about_answering
            and KNOWING.issuperset(content_words(tail))
            and not negates(tail)
            and not _JUDGES.search(tail)
        ):
            return text[: verb.start()]
    return text
