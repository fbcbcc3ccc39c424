"""The phrases that a file of questions expects in each answer."""

import re
from collections.abc import Iterable, Mapping

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.logs.columns import plain
from trustworthy_rag.ingest.logs.contexts import LIST_START, passages_in
from trustworthy_rag.text.decoding import well_formed

_COLUMN = re.compile(r"(?:expect(?:ed)?(?:phrases?)?|answerhas)\d*")


def expected_in(cells: Mapping[str, object]) -> tuple[str, ...] | None:
    """Any one of them makes an answer right. With none, no answer is expected. None if the row does not say."""
    found = [_phrases(value) for name, value in cells.items() if _COLUMN.fullmatch(plain(name))]
    given = [phrases for phrases in found if phrases is not None]
    return tuple(phrase for phrases in given for phrase in phrases) if given else None


def unused_column(names: Iterable[str]) -> list[str]:
    """A note, if there is a column such as "expected_output", which holds whole answers, and none of phrases."""
    alike = [name for name in names if "expect" in plain(name) or _COLUMN.fullmatch(plain(name))]
    if not alike or any(_COLUMN.fullmatch(plain(name)) for name in alike):
        return []
    return [f"The column “{alike[0]}” is not used. If it holds phrases to grade the answers by, name it “expected”."]


def _phrases(cell: object) -> list[str] | None:
    if not (items := passages_in(cell)):
        return []
    if isinstance(cell, str) and items == [cell]:
        if LIST_START.match(cell):
            raise InputError('Its expected phrases are a broken list: write ["one", "another"], or one | another.')
        items = cell.split("|")
    if any(isinstance(item, list | dict | bool) for item in items):
        raise InputError("Its expected phrases are not text: give a phrase, or a list of them.")
    whole = (int(item) if isinstance(item, float) and item.is_integer() else item for item in items if item is not None)
    return [phrase for item in whole if (phrase := " ".join(well_formed(str(item)).split()))] or None
