"""Inline Markdown, HTML and template tags to the words that a reader of the rendered page sees.

Markdown parsers give no offsets within a paragraph, and a quote has to be traced to its characters.
"""

import html
import re

GONE = "\0"  # holds the place of a character of markup

# Any other name in angle brackets is a placeholder, such as <your name>, and stays.
_TAGS = {
    "": "a|abbr|b|code|del|em|font|i|img|ins|kbd|mark|path|s|small|span|strong|sub|svg|u|use",
    "^": "sup",
    " ": "article|aside|br|button|center|d[dl]|details|fig(?:ure|caption)|iframe|nav|[ou]l|pre|section|"
    "t(?:able|body|head)",
    "\n": "blockquote|caption|div|dt|h[1-6r]|li|p|summary|tr",
    " | ": "t[dh]",
}
_LABEL = r"(?:[^][]|\[[^][]{0,200}+\]){0,500}+"
_TARGET = r"\((?:[^()]|\([^()]{0,200}+\)){0,2000}+\)"
_MARKUP = re.compile(
    r"(?<!`)(?P<ticks>`{1,3})(?!`)(?P<code>.{1,500}?)(?<!`)(?P=ticks)(?!`)"
    r"|\\(?P<escaped>[!-/:-@\[-`{-~\n])"
    r"|<(?P<address>(?:https?://|mailto:|[\w.+-]{1,64}@)[^\s<>]{1,2000})>"
    rf"|!\[{_LABEL}\]{_TARGET}"
    rf"|(?:\[(?={_LABEL}\]\()|(?<![\w\]])\[(?!\d+\]))(?P<label>{_LABEL})\](?:{_TARGET}|\[[^][]{{0,100}}\])"
    # Liquid and Hugo. A first argument that is no path, such as a channel's name, is shown. {{ this }} stays.
    r"""|\{%-?\s*\w+\s+["'](?P<name>[^"'/.]{1,100})["'].{0,500}?%\}|\{%.{0,2000}?%\}|\{\{[<%].{0,500}?[>%]\}\}"""
    # What is struck out no longer holds.
    r"|<(?:del|s|strike)>[^<]{0,2000}+</(?:del|s|strike)>|(?<!~)~~[^~]{1,2000}+~~"
    rf"|<(?P<closes>/?)(?P<tag>{'|'.join(_TAGS.values())})(?:\s+[\w:-]+\s*=[^<>\0]{{0,2000}}+)?\s*/?[>\0]"
    r"|<!--|-->"
    # Emphasis opens only where a mark follows that could close it.
    r"|(?<![^\W_])(?<!\))(?=[*_]{1,3}(?:[^\s.*_]|\.\w+[*_]))"
    r"(?:\*{1,3}_?(?=[^*]{1,2000}+\*)|_{1,3}\*{0,2}(?=[^_]{1,2000}+_(?![^\W_])))"
    r"|(?<=[^\s*_/=])[*_]{1,3}(?![^\W_])|\*\*",
    re.DOTALL | re.IGNORECASE,
)
# Before a figure or an equals sign, > means "more than".
_LINE_MARKS = re.compile(r"^(?:[ \t]|>(?!=| ?[$€£]?\d++(?![.)] )))*+(?:#{1,6}\s|[-*+•][ \t]+)?", re.MULTILINE)
_ENTITY = re.compile(r"&#?\w{2,10};")


def masked(text: str) -> str:
    """At the same length, with GONE in the place of markup."""
    return _MARKUP.sub(_mask, _LINE_MARKS.sub(lambda marks: GONE * len(marks[0]), text))


def plain(text: str) -> str:
    """One line. A link leaves its label, and an image nothing."""
    return tidied(masked(text))


def tidied(masked_text: str) -> str:
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), masked_text.replace(GONE, "")).split())


def _mask(found: re.Match[str]) -> str:
    kept, start = "", 0
    if tag := found["tag"]:
        kept = next(gap for gap, names in _TAGS.items() if re.fullmatch(names, tag, re.IGNORECASE))
        kept = "" if found["closes"] and kept in (" | ", "^") else kept
    elif part := found.lastgroup:
        kept, start = found[part], found.start(part) - found.start()
        kept = _MARKUP.sub(_mask, kept) if part == "label" else kept
    return (GONE * start + kept).ljust(len(found[0]), GONE)
