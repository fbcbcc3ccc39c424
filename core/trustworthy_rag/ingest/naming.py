"""Names and ids made unique without losing anything."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.text.document import Document, spooled

_EXAMPLES = 5


def unique(names: Sequence[str]) -> list[str]:
    """The first holder keeps a name. Later ones get " (2)", " (3)" and so on, skipping names that are in use."""
    taken = set(names)
    if len(taken) == len(names):
        return list(names)
    last: dict[str, int] = {}
    result = []
    for name in names:
        new = name
        while name in last and new in taken:
            last[name] += 1
            new = f"{name} ({last[name]})"
        last.setdefault(name, 1)
        taken.add(new)
        result.append(new)
    return result


def some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _EXAMPLES:,} more" if len(items) > _EXAMPLES else ""
    return ", ".join(items[:_EXAMPLES]) + more


def distinct_documents(documents: Sequence[Document]) -> tuple[Sequence[Document], list[str]]:
    names = [(document.id, document.page_id) for document in documents]
    ids = unique([id for id, _ in names])
    # Ids come first, so that a page's id gives way where it equals the id of a document that has no other.
    pages = iter(unique([*ids, *(page_id for _, page_id in names if page_id)])[len(ids) :])
    given = [(id, next(pages) if page_id else None) for id, (_, page_id) in zip(ids, names, strict=True)]
    if given == names:
        return documents, []
    pairs = (pair for both in zip(given, names, strict=True) for pair in zip(*both, strict=True))
    renamed = [new for new, old in pairs if new and new != old]
    result = spooled(replace(one, id=id, page_id=page) for one, (id, page) in zip(documents, given, strict=True))
    return result, [f"Some documents share an id. The later ones are now {some(renamed)}."] if renamed else []
