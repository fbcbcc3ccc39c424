"""Names and ids made unique without losing anything."""

from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag.text.document import Document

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


def distinct_documents(documents: Sequence[Document]) -> tuple[list[Document], list[str]]:
    ids = unique([document.id for document in documents])
    # Ids come first, so that a page's id gives way where it equals the id of a document that has no other.
    pages = iter(unique([*ids, *(document.page_id for document in documents if document.page_id)])[len(ids) :])
    result, renamed = [], []
    for document, id in zip(documents, ids, strict=True):
        page_id = next(pages) if document.page_id else None
        renamed += [new for new, old in ((id, document.id), (page_id, document.page_id)) if new and new != old]
        result.append(replace(document, id=id, page_id=page_id))
    return result, [f"Some documents share an id. The later ones are now {some(renamed)}."] if renamed else []
