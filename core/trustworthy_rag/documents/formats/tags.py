"""Where the tags and comments of HTML source lie. Parsers build a tree and forget the offsets."""

import html
import re

VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"]
)

# Once begun, each branch always matches, so no text is scanned twice. `end` is empty for an unfinished tag.
MARKUP = re.compile(
    r"""(?P<comment><!--(?:-?>|.*?(?:--!?>|\Z)))
      | <(?P<closing>/?)(?P<tag>[a-zA-Z][^\s/<>]*+)
        (?P<attributes>(?:=\s*+"[^"]*+"|=\s*+'[^']*+'|[^<>])*+)(?P<end>>?)""",
    re.DOTALL | re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""([^\s=/]++)(?:\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|(\S*+)))?""")


def attributes_of(source: str) -> dict[str, str]:
    found = _ATTRIBUTE.findall(source)
    return {name.lower(): html.unescape("".join(values)) for name, *values in reversed(found)}
