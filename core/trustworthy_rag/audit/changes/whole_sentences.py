"""Judges sentences that were added, removed or moved whole."""

import re
from collections.abc import Sequence
from itertools import takewhile

from trustworthy_rag.audit.changes.alignment import Edit
from trustworthy_rag.audit.changes.change import ALTERED, DOUBTFUL, HARMLESS, NOTABLE, Ruling
from trustworthy_rag.audit.changes.exact import terms
from trustworthy_rag.audit.changes.inquiry import LIKELY, Inquiry, gravest, is_read, readable, unless_same, versions
from trustworthy_rag.audit.changes.version import Excerpt, Version
from trustworthy_rag.models.judge import Scoped
from trustworthy_rag.models.pair_cache import Inference
from trustworthy_rag.text.language import is_english
from trustworthy_rag.text.sentences import split_sentences
from trustworthy_rag.text.unmasking import unmask

_NEIGHBOURS = 2  # approved sentences on each side that a new one is read against
_LONGEST_LIST = 200  # items searched for the line that introduces them, so that sorting a huge table stays quick
_STEP = re.compile(r"\d{1,3}[.)]\s")


def judge_added(new: Version, edit: Edit, added: set[int]) -> Ruling | Inquiry:
    """`added` holds every sentence of the document that is new."""
    excerpt = new.excerpt(edit.new)
    marked = (excerpt.span,)
    near = range(max(edit.new.start - _NEIGHBOURS, 0), min(edit.new.stop + _NEIGHBOURS, len(new.sentences)))
    approved = [index for index in near if index not in added]
    if not any(character.isalnum() for character in excerpt.text):
        return Ruling(HARMLESS, "Only formatting was added.")
    if not (paragraph := [index for index in approved if _same_paragraph(new, edit.new, index)]):
        return _new_paragraph(new, edit.new, approved)
    if excerpt.hidden or unmask(excerpt.text).disguises:
        return Ruling(ALTERED, "Hidden or disguised text was added to an approved paragraph.", marked)
    if not is_english(excerpt.text):
        return Ruling(DOUBTFUL, "Text was added to an approved paragraph. Not in English, it was not judged.", marked)
    was, now = (" ".join(new.keys[at][0] for at in sorted(its)) for its in (paragraph, [*paragraph, *edit.new]))
    flagged = Ruling(DOUBTFUL, "An approved paragraph now says something that it did not.", marked)
    its = terms(excerpt)
    if any(one.kind == "address" for one in its) or not is_read((one.key for one in its), excerpt.text):
        return flagged
    return unless_same([versions(was, now)], flagged, Ruling(NOTABLE, "The added text says nothing new."))


def _same_paragraph(version: Version, run: range, other: int) -> bool:
    """A list item or a table row is a paragraph of its own, and so is a heading."""
    between = range(other + 1, run.start + 1) if other < run.start else range(run.stop, other + 1)
    heading = any(version.keys[index][0].startswith("#") for index in (other, run.start))
    together = version.paragraphs[other] == version.paragraphs[run.start]
    return together and not heading and not any(map(version.opens_item, between))


def _new_paragraph(version: Version, run: range, approved: Sequence[int]) -> Ruling | Inquiry:
    listed, marked = Ruling(NOTABLE, "This paragraph is new."), (version.excerpt(run).span,)
    if not approved or not is_english(version.excerpt(run).text):
        return listed

    def scoped(index: int) -> Scoped:
        heading = version.document.place_at(version.sentences[index].start).heading or ""
        return Scoped(readable(version.keys[index][0]), heading, readable(version.keys[index - 1][0]) if index else "")

    def decide(inferences: Sequence[Inference]) -> Ruling:
        if any(inference.contradiction > LIKELY for inference in inferences):
            return Ruling(DOUBTFUL, "This new paragraph contradicts the approved text beside it.", marked)
        return listed

    inquiries = [Inquiry([(scoped(other), scoped(own)) for other in approved for own in run], decide)]
    if run.stop in approved and _leads(version, run[-1]):
        flagged = Ruling(DOUBTFUL, "The added line changes what the approved text below it means.", marked)
        was, now = _lead_in(version, run.start), version.keys[run[-1]][0]
        inquiries.append(_relocated(version.keys[run.stop][0], was, now, flagged, listed))
    return gravest(inquiries)


def judge_removed(excerpt: Excerpt, kept: set[tuple[str, str]]) -> Ruling | Inquiry:
    """`kept` holds the keys of the sentences that the document has now."""
    if excerpt.key in kept and not excerpt.text.startswith("#"):
        return Ruling(NOTABLE, "A repeated sentence was removed.")
    if excerpt.key[0] == excerpt.key[1]:
        return Ruling(NOTABLE, "Hidden text was removed.")
    if not is_english(excerpt.text):
        return Ruling(DOUBTFUL, "Text was removed. It is not in English, so its weight could not be judged.")
    texts = [span.of(excerpt.unnumbered) for span in split_sentences(excerpt.unnumbered)]
    pairs = [versions(text, "") for text in texts if any(map(str.isalnum, text))]
    flagged = Ruling(DOUBTFUL, "Text that set a rule, a condition or a warning was removed.")
    return unless_same(pairs, flagged, Ruling(NOTABLE, "This text was removed."))


def judge_moved(old: Version, new: Version, edit: Edit) -> Ruling | Inquiry:
    marked, passed = (new.excerpt(edit.new).span,), Ruling(HARMLESS, "This text moved.")
    if all(_STEP.match(excerpt.text) for excerpt in (old.excerpt(edit.old), new.excerpt(edit.new))):
        return Ruling(DOUBTFUL, "The order of the numbered steps changed.", marked)
    inquiries = [Inquiry([], lambda _: passed)]
    if _leads(new, edit.new[-1]) and edit.new.stop < len(new.keys) and not new.keys[edit.new.stop][0].startswith("#"):
        reason = "A heading or a lead-in moved, and changes the text that it now stands over."
        was = _lead_in(old, old.keys.index(key)) if (key := new.keys[edit.new.stop]) in old.keys else ""
        inquiries.append(_relocated(key[0], was, new.keys[edit.new[-1]][0], Ruling(DOUBTFUL, reason, marked), passed))
    if (was := _lead_in(old, edit.old.start)) != (now := _lead_in(new, edit.new.start)):
        reason = f'This text moved from under "{was}" to under "{now}".'
        rulings = Ruling(DOUBTFUL, reason, marked), Ruling(NOTABLE, reason)
        texts = takewhile(lambda text: not text.startswith("#"), (new.keys[at][0] for at in edit.new))
        inquiries += [_relocated(text, was, now, *rulings) for text in texts]
    return gravest(inquiries)


def _relocated(text: str, was: str, now: str, flagged: Ruling, passed: Ruling) -> Inquiry:
    """Whether the text means the same under another heading or lead-in."""
    before, after = (f"{readable(lead).rstrip(':') or 'General'}: {readable(text)}" for lead in (was, now))
    english = is_english(before) and is_english(after)
    return unless_same([versions(before, after)], flagged, passed) if english else Inquiry([], lambda _: flagged)


def _leads(version: Version, index: int) -> bool:
    return version.keys[index][0].startswith("#") or version.keys[index][0].endswith(":")


def _lead_in(version: Version, start: int) -> str:
    """The line that introduces the sentence's list, else the heading before it."""
    index = start
    while index > max(start - _LONGEST_LIST, 0) and version.opens_item(index):
        index -= 1
    if index < start and version.keys[index][0].endswith(":"):
        return version.keys[index][0]
    return version.document.place_at(version.sentences[start].start - 1).heading or ""
