"""A page's title, URL, author and date under the names that tools give them, and the id in a wiki's file names."""

import re
from collections.abc import Iterable

from trustworthy_rag.ingest.tables.column_choice import plain_name

_NAMES = {
    "title": ("title", "ogtitle", "dctitle"),
    "url": ("url", "canonical", "canonicalurl", "ogurl", "permalink", "sourceurl"),
    "author": ("author", "authors", "creator", "createdby", "owner", "articleauthor", "dccreator"),
    "date": (
        *("lasteditedtime", "lastedited", "lastmodified", "lastmod", "modified", "updated", "articlemodifiedtime"),
        *("date", "dcdate", "articlepublishedtime", "created", "createdtime"),
    ),
}
_NOTION_ID = re.compile(r"[ _-]([0-9a-f]{32})\.\w+$")


def page_facts(properties: Iterable[tuple[str, str]]) -> dict[str, str]:
    values: dict[str, str] = {}
    for name, value in properties:
        if value.strip():
            values.setdefault(plain_name(name), " ".join(value.split()))
    return {fact: values[name] for fact, names in _NAMES.items() for name in reversed(names) if name in values}


def notion_id(file: str) -> str | None:
    found = _NOTION_ID.search(file)
    return f"notion:{found[1]}" if found else None
