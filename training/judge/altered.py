"""Pairs made by changing real sentences. Without them, whatever a person wrote would pass as consistent."""

import random
import re
from collections.abc import Iterator, Sequence

from training.judge.examples import Example
from trustworthy_rag.models.judge import Scoped

_NUMBER = re.compile(r"(?<![\w\[.,/#-])\d+(?![\w\]/-]|[.,]\d)")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}(?: [A-Z][a-z]+)*")
_ACCOUNT = re.compile(r"\b(?!\d{4}-\d\d-)[A-Z]{0,2}\d[\dA-Z -]{7,}\d\b")
_MAILBOX = re.compile(r"[\w.-]+@[\w.-]+\w")
_AUXILIARY = re.compile(r"((?:[\w'-]+ ){1,6}?(?:is|are|was|were|must|should|will|can))( not| never)?(?= \w)")
_CONDITION = re.compile(r"\b(?:if|when|that|who|which|whether|once)\b", re.IGNORECASE)
_COPY_MARKS = (
    "",
    "",
    "",
    " 1",
    " 2",
    " 3",
    ".1",
    ".2",
    ".3",
    " (1)",
    " (2)",
    " a",
    " b",
    " copy",
    " old",
    " new",
    " final",
)


def with_another_number(text: str, beside: str, dice: random.Random) -> str | None:
    """One number that both texts give is changed in the first."""
    if not (shared := [one for one in _NUMBER.finditer(text) if one[0] in _NUMBER.findall(beside)]):
        return None
    number = int((found := dice.choice(shared))[0])
    steps = (-7, -3, -1, 1, 2, 5) if 1000 < number < 2100 or number < 32 else (-number // 2, 5, number // 5, number)
    return f"{text[: found.start()]}{abs(number + dice.choice(steps)) or number + 1}{text[found.end() :]}"


def stale_copies(sentences: Sequence[Scoped], source: str, dice: random.Random) -> Iterator[Example]:
    for one in sentences:
        if text := with_another_number(one.text, one.text, dice):
            yield Example(one, one._replace(text=text), "-", source)


def typos_mended(sentences: Sequence[Scoped], source: str, dice: random.Random) -> Iterator[Example]:
    for text, *_ in sentences:
        if long := list(re.finditer(r"\b[a-z]{5,}\b", text)):
            at = (word := dice.choice(long)).start() + dice.randrange(1, len(word[0]) - 2)
            typo = text[:at] + dice.choice([text[at + 1] + text[at], text[at + 1], text[at] + text[at : at + 2]])
            yield Example(Scoped(typo + text[at + 2 :]), Scoped(text), "=", source)


def denied(sentences: Sequence[Scoped], denials: Sequence[str], dice: random.Random) -> Iterator[Example]:
    """ "That is untrue" conflicts with the sentence before it, and with no other."""
    for denial in denials:
        one, other = dice.sample(sentences, 2)
        yield Example(one, Scoped(denial, one.path, one.text), "-", "denials")
        yield Example(one, Scoped(denial, other.path, other.text), "~", "denials")


def _as_a_file(path: str, dice: random.Random) -> str:
    """A page with no title goes by its file's name, and a copy of it by that name with a mark."""
    title, *headings = path.split(" > ")
    name = (title.lower() if dice.random() < 0.7 else title) + dice.choice(_COPY_MARKS)
    return " > ".join([name, *headings[: dice.randrange(len(headings) + 1)]]) if title else ""


def renamed(example: Example, dice: random.Random) -> Example:
    """Two sentences that conflict still do in two copies of one page, or in pages with no title."""
    first, second, mark, source = example
    if mark in "-+":
        path = dice.choice([first.path or "", first.path or "", (first.path or "").rpartition(" > ")[2], ""])
        first, second = (Scoped(one.text, path, one.context * (dice.random() < 0.4)) for one in (first, second))
    first, second = (one._replace(path=_as_a_file(one.path or "", dice)) for one in (first, second))
    return Example(first, second, mark, source)


def negated(sentences: Sequence[Scoped], source: str, dice: random.Random) -> Iterator[Example]:
    for one in sentences:
        if (found := _AUXILIARY.match(one.text)) and not _CONDITION.search(one.text):
            text = found[1] + ("" if found[2] else dice.choice([" not", " not", " never"])) + one.text[found.end() :]
            yield Example(one, one._replace(text=text), "-", source)


def swapped(sentences: Sequence[Scoped], source: str, dice: random.Random) -> Iterator[Example]:
    """A copy with another address or account, or a long one with another name. Short ones may be items of a list."""
    names = [name for one in sentences for name in _NAME.findall(one.text)]
    mailboxes = [name for one in sentences for name in _MAILBOX.findall(one.text)]
    for one in sentences:
        if found := _ACCOUNT.search(one.text):
            new = re.sub(r"\d", lambda _: dice.choice("0123456789"), found[0])
        elif found := _MAILBOX.search(one.text):
            new = dice.choice(mailboxes)
        elif (found := _NAME.search(one.text, 25)) and len(one.text.split()) >= 12 and found[0] not in (one.path or ""):
            new = dice.choice(names)
        else:
            continue
        if new != found[0]:
            yield Example(one, one._replace(text=one.text.replace(found[0], new)), "-", source)


def in_one_scope(edit: Example, scope: Scoped) -> Example:
    """An edit, as two copies of a page would hold it."""
    first, second = (scope._replace(text=one.text) for one in (edit.first, edit.second))
    return Example(first, second, "+" if edit.mark == "=" else "-", edit.source)


def neighbours(sentences: Sequence[Scoped], source: str, dice: random.Random) -> Iterator[Example]:
    """A sentence with one that follows it, and with one from elsewhere that was put in after it."""
    for at, one in enumerate(sentences[:-3]):
        if (near := sentences[at + dice.randint(1, 3)]).path == one.path:
            yield Example(one, near, "0", source)
        other, path = dice.choice(sentences), dice.choice([one.path, ""])
        yield Example(
            one._replace(path=path), Scoped(other.text, path, dice.choice([one.text, other.context])), "~", source
        )
