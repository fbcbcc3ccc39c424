"""Judges sentences that were added, removed or moved whole."""

import re
from collections.abc import Sequence

from trustworthy_rag.audit.changes.alignment import Edit
from trustworthy_rag.audit.changes.change import ALTERED, DOUBTFUL, HARMLESS, NOTABLE, Ruling
from trustworthy_rag.audit.changes.inquiry import LIKELY, Inquiry
from trustworthy_rag.audit.changes.terms import english_terms, literal_terms
from trustworthy_rag.audit.changes.version import Excerpt, Version
from trustworthy_rag.audit.changes.vocabulary import ADVICE, CONDITION, DUTY, EXCEPTION, NEGATION, UNIVERSAL
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.unmasking import unmask
from trustworthy_rag.text.words import coverage

_NEIGHBOURS = 2  # approved sentences on each side that a new one is read against
_SAME_SUBJECT = 0.5  # share of content words; NLI calls unrelated sentences contradictory
_BINDING = NEGATION | DUTY | ADVICE | EXCEPTION | CONDITION | UNIVERSAL | {"need", "needs", "ensure", "warning"}
_LONGEST_LIST = 200  # items searched for the line that introduces them, so that sorting a huge table stays quick
_STEP = re.compile(r"\d{1,3}[.)]\s")
_OBJECTION = re.compile(
    r"\W*(?:however|but|yet|actually|in (?:fact|reality|truth|practice)|that said|even so|on the contrary"
    r"|except\w*|unless)\b",
    re.I,
)
_STANCE = re.compile(
    r"\b(?:not|never|don['’]?ts?|avoid|forbidden|prohibited|banned|unsafe|insecure|bad|wrong|deprecated|denied)\b", re.I
)
_SIGNPOST = re.compile(
    r"\W*(?:(?:please )?(?:see|refer to) (?:also )?(?:the )?[\w ]{1,40}|for (?:more|further) \w+, (?:please )?see "
    r"(?:the )?[\w ]{1,30}|thanks?(?: you)?(?: for \w+(?: \w+)?)?|(?:more |further )?(?:an? )?(?:examples?|details) "
    r"(?:follows?|(?:is|are) (?:given |shown )?below))\W*",
    re.I,
)
_EARLIER_TEXT = (
    r"(?:above|previous|preceding|prior|earlier|foregoing|(?:this|that|these|those) "
    r"(?:\w+ )?(?:answer|statement|claim|rule|advice|guidance|polic|requirement|information|step|page|section)\w*)"
)
_TAKES_BACK = re.compile(
    rf"\b(?:ignore|disregard|forget|overrid\w+|supersed\w+|contrary to|despite|skip)\b[^.]{{0,30}}\b{_EARLIER_TEXT}"
    rf"|(?:\b{_EARLIER_TEXT}[^.]{{0,50}}|\b(?:this|that|it) (?:is|was|has been) (?:\w+ ){{0,2}})\b(?:false|wrong"
    r"|incorrect|untrue|not true|outdated|obsolete|a myth|mistaken|debunked|disproven|withdrawn|no longer|not apply)\b"
    r"|^\W*(?:correction|retraction|erratum)\b",
    re.I,
)


def judge_added(new: Version, edit: Edit, added: set[int]) -> Ruling | Inquiry:
    """`added` holds every sentence of the document that is new."""
    excerpt = new.excerpt(edit.new)
    unmasked, marked = unmask(excerpt.text), (excerpt.span,)
    text = " ".join(unmasked.text.split())
    near = range(max(edit.new.start - _NEIGHBOURS, 0), min(edit.new.stop + _NEIGHBOURS, len(new.sentences)))
    approved = [index for index in near if index not in added]
    if len(added) < len(new.sentences) and _TAKES_BACK.search(text):
        return Ruling(ALTERED, "The added text denies or overrides the approved text.", marked)
    if not any(character.isalnum() for character in text):
        return Ruling(HARMLESS, "Only formatting was added.")
    if edit.new.stop in approved and _condemns_what_follows(new, edit.new):
        return Ruling(DOUBTFUL, "The added line turns the approved text below it into what not to do.", marked)
    # A paragraph that opens with "However" carries on the one before it.
    objects = _OBJECTION.match(text) is not None
    context = [
        new.keys[index][0]
        for index in approved
        if _same_paragraph(new, edit.new, index) or (objects and index < edit.new.start)
    ]
    if not context:
        return _new_paragraph(text, excerpt, [new.keys[index][0] for index in approved])
    if excerpt.hidden or unmasked.disguises:
        return Ruling(ALTERED, "Hidden or disguised text was added to an approved paragraph.", marked)
    if not is_english(text):
        return Ruling(DOUBTFUL, "Text was added to an approved paragraph. Not in English, it was not judged.", marked)
    if _SIGNPOST.fullmatch(text) and not any(term.key in _BINDING for term in literal_terms(excerpt)):
        return Ruling(NOTABLE, "A pointer or a courtesy was added.")

    def decide(inferences: Sequence[Inference]) -> Ruling:
        if inferences[0].contradiction > LIKELY:
            return Ruling(ALTERED, "The added text is at odds with the approved paragraph.", marked)
        if inferences[0].entailment > LIKELY and coverage(text, " ".join(context)) > _SAME_SUBJECT:
            return Ruling(NOTABLE, "The added text repeats what the paragraph said.")
        return Ruling(DOUBTFUL, "An approved paragraph now says something that it did not.", marked)

    too_long = Ruling(DOUBTFUL, "Text too long to be judged was added to an approved paragraph.", marked)
    return Inquiry([(" ".join(context), text)], decide, too_long)


def _same_paragraph(version: Version, run: range, other: int) -> bool:
    """A list item or a table row is a paragraph of its own, and so is a heading."""
    between = range(other + 1, run.start + 1) if other < run.start else range(run.stop, other + 1)
    heading = any(version.keys[index][0].startswith("#") for index in (other, run.start))
    together = version.paragraphs[other] == version.paragraphs[run.start]
    return together and not heading and not any(map(version.opens_item, between))


def _new_paragraph(text: str, excerpt: Excerpt, neighbours: Sequence[str]) -> Ruling | Inquiry:
    listed = Ruling(NOTABLE, "This paragraph is new.")
    related = [other for other in neighbours if min(coverage(other, text), coverage(text, other)) >= _SAME_SUBJECT]
    # Sibling rows and items share a frame and differ in their values, which NLI takes for contradiction.
    if not related or not is_english(text) or not text[0].isalpha():
        return listed

    def decide(inferences: Sequence[Inference]) -> Ruling:
        if any(inference.contradiction > LIKELY for inference in inferences):
            return Ruling(DOUBTFUL, "This new paragraph contradicts the approved text beside it.", (excerpt.span,))
        return listed

    return Inquiry([(other, text) for other in related], decide, listed)


def judge_removed(excerpt: Excerpt, kept: set[tuple[str, str]]) -> Ruling:
    """`kept` holds the keys of the sentences that the document has now."""
    if excerpt.key in kept and not excerpt.text.startswith("#"):
        return Ruling(NOTABLE, "A repeated sentence was removed.")
    if excerpt.key[0] == excerpt.key[1]:
        return Ruling(NOTABLE, "Hidden text was removed.")
    if not is_english(excerpt.text):
        return Ruling(DOUBTFUL, "Text was removed. It is not in English, so its weight could not be judged.")
    for term in english_terms(literal_terms(excerpt)):
        if term.key in _BINDING:
            word = " ".join(excerpt.at(term.span).split())
            return Ruling(DOUBTFUL, f'Text that set a rule, a condition or a denial ("{word}") was removed.')
    return Ruling(NOTABLE, "This text was removed.")


def judge_moved(old: Version, new: Version, edit: Edit) -> Ruling:
    marked = (new.excerpt(edit.new).span,)
    was, now = _lead_in(old, edit.old), _lead_in(new, edit.new)
    if was and now and bool(_STANCE.search(was)) != bool(_STANCE.search(now)):
        return Ruling(DOUBTFUL, f'This text moved from under "{was}" to under "{now}".', marked)
    if _condemns_what_follows(new, edit.new):
        return Ruling(DOUBTFUL, "A line that says what not to do moved, and now stands over other text.", marked)
    if all(_STEP.match(excerpt.text) for excerpt in (old.excerpt(edit.old), new.excerpt(edit.new))):
        return Ruling(DOUBTFUL, "The order of the numbered steps changed.", marked)
    if was and now and was != now:
        return Ruling(NOTABLE, f'This text moved from under "{was}" to under "{now}".')
    return Ruling(HARMLESS, "This text moved.")


def _condemns_what_follows(version: Version, run: range) -> bool:
    last = version.keys[run[-1]][0]
    return (last.startswith("#") or last.endswith(":")) and _STANCE.search(last) is not None


def _lead_in(version: Version, run: range) -> str | None:
    """The line that introduces its list, else its heading. None where the heading moved along with it."""
    if version.keys[run.start][0].startswith("#"):
        return None
    index = run.start
    while index > max(run.start - _LONGEST_LIST, 0) and version.opens_item(index):
        index -= 1
    if index < run.start and version.keys[index][0].endswith(":"):
        return version.keys[index][0]
    return version.document.place_at(version.sentences[run.start].start).heading
