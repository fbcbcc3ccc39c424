"""Where the tags and comments of HTML source lie. Parsers build a tree and forget the offsets."""

import html
import re

VOID = frozenset(
    ["area", "base", "br", "col", "embed", "hr", "img", "input", "link", "meta", "param", "source", "track", "wbr"]
)
_SHAPES = frozenset(["path", "circle", "ellipse", "rect", "line", "polyline", "polygon", "g", "use", "image", "stop"])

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


def is_empty_shape(tag: re.Match[str]) -> bool:
    """Within SVG a slash closes the tag. Elsewhere in HTML it means nothing."""
    return tag["attributes"].endswith("/") and tag["tag"].lower() in _SHAPES


def with_end_tags(xhtml: str) -> str:
    """An HTML parser would take all that follows XHTML's `<script/>` or `<title/>` for its content."""

    def closed(tag: re.Match[str]) -> str:
        empty = tag["end"] and tag["attributes"].endswith("/") and tag["tag"].lower() not in VOID
        return f"{tag[0][:-2]}></{tag['tag']}>" if empty else tag[0]

    return MARKUP.sub(closed, xhtml)
