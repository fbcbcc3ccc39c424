"""Which columns of a table hold the text and the id."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.naming import some
from trustworthy_rag.ingest.reading import Columns

# Each list is in order of preference, and spelled as `plain_name` leaves it.
_IDS = ("id", "docid", "documentid", "chunkid", "passageid", "articleid", "pageid", "faqid", "uuid", "uid", "key")
_TEXTS = ("text", "content", "pagecontent", "body", "passage", "chunk", "chunktext", "contents", "document", "article")
_QUESTIONS = ("question", "questions", "q", "query", "prompt", "frage", "pregunta")
_ANSWERS = ("answer", "answers", "bestanswer", "a", "response", "completion", "antwort", "respuesta", "réponse")
_OF_LOGS = ("userinput", "input", "output", "actualoutput", "contexts", "context", "label", "title", "description")
KNOWN_NAMES = frozenset(_IDS + _TEXTS + _QUESTIONS + _ANSWERS + _OF_LOGS + ("inputs", "outputs")) - {"q", "a"}
_PATH_CHARS = 200


def plain_name(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()


def is_divisible(path: str) -> bool:
    """Whether an object's fields become columns. The name of each repeats the path, so a long one could fill memory."""
    return len(path) <= _PATH_CHARS


def strings_in(value: object) -> Iterator[str]:
    """Every string value inside a JSON value, in order."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, list | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def guess_columns(names: Sequence[str], rows: Sequence[Mapping[str, object]]) -> Columns:
    sizes: Counter[str] = Counter()
    for row in rows:
        for name, value in row.items():
            sizes[name] += sum(len(text.split()) + len(text) // 20 for text in strings_in(value))
    by_name = {plain_name(name): name for name in reversed(names)}

    def first(wanted: Sequence[str]) -> str | None:
        return next((by_name[name] for name in wanted if name in by_name and sizes[by_name[name]]), None)

    id = next((by_name[name] for name in _IDS if name in by_name), None)
    question, answer, text = first(_QUESTIONS), first(_ANSWERS), first(_TEXTS)
    if question and answer:
        return Columns((question, answer), id)
    longest = max((name for name in names if name != id and sizes[name]), key=lambda name: sizes[name], default=None)
    # A column called "document" or "article" often holds only a name or a number.
    if text and longest and text != by_name.get("text") and sizes[text] < 2 * len(rows) < sizes[longest] / 2:
        text = longest
    chosen = (text,) if text else dict.fromkeys(name for name in (question, longest) if name)
    return Columns(tuple(chosen), id)


def chosen_columns(wanted: Columns, names: Sequence[str]) -> Columns:
    """The user's choice, spelled as the table spells it."""
    by_name = {plain_name(name): name for name in reversed(names)}

    def find(name: str) -> str:
        if (found := name if name in names else by_name.get(plain_name(name))) is None:
            raise InputError(f"There is no column “{name}”. Choose among {some(names)}.")
        return found

    if not wanted.text:
        raise InputError(f"No text column is chosen. Choose among {some(names)}.")
    return Columns(tuple(dict.fromkeys(map(find, wanted.text))), find(wanted.id) if wanted.id else None)
