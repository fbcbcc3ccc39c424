"""The stylesheets that were given along with some pages. None is ever fetched."""

import posixpath
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import lru_cache
from urllib.parse import unquote

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.web.css import Rule, parse_rules
from trustworthy_rag.text.decoding import decode


def linked(files: Mapping[str, Callable[[], bytes]], page: str, href: str) -> bytes | None:
    """The sheet that a page links to, or None if it is not at hand."""
    relative = unquote(href.partition("?")[0].partition("#")[0])
    if load := files.get(posixpath.normpath(posixpath.join(posixpath.dirname(page), relative))):
        with suppress(InputError):
            limits.check_size(len(data := load()), limits.MAX_MARKUP_BYTES)
            return data
    return None


@lru_cache(maxsize=64)  # a site's pages share a few
def rules_of(sheet: bytes | None) -> list[Rule] | None:
    with suppress(InputError):
        return None if sheet is None else parse_rules(decode(sheet).text)
    return None
