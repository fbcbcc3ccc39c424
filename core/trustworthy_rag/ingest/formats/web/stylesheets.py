"""The stylesheets that were given along with some pages. None is ever fetched."""

import posixpath
from collections.abc import Callable, Mapping
from urllib.parse import unquote

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.web.css import Rule, parse_rules
from trustworthy_rag.text.decoding import decode


class Stylesheets:
    def __init__(self, files: Mapping[str, Callable[[], bytes]]) -> None:
        self._files = files
        self._rules: dict[str, list[Rule] | None] = {}

    def linked(self, page: str, href: str) -> list[Rule] | None:
        """The rules of the sheet that a page links to, or None if it is not at hand."""
        relative = unquote(href.partition("?")[0].partition("#")[0])
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page), relative))
        if path in self._files and path not in self._rules:
            try:
                data = self._files[path]()
                limits.check_size(len(data), limits.MAX_MARKUP_BYTES)
                self._rules[path] = parse_rules(decode(data).text)
            except InputError:
                self._rules[path] = None
        return self._rules.get(path)
