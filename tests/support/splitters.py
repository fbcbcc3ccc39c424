"""What other systems do to a page on its way into their index: render it, clean it, cut it and label it."""

import re

from markdown_it import MarkdownIt
from selectolax.lexbor import LexborHTMLParser

_MARKDOWN = MarkdownIt("commonmark").enable("table")


def as_html(markdown):
    return _MARKDOWN.render(markdown)


def as_text(markdown):
    return LexborHTMLParser(as_html(markdown)).text()


LOADERS = {
    "as written": str,
    "html": as_html,
    "text": as_text,
    "one line": lambda text: " ".join(as_text(text).split()),
    "windows": lambda text: text.replace("\n", "\r\n"),
    "wrapped": lambda text: re.sub(r"(.{30,}?) ", "\\1\n", as_text(text)),
}


def cut(text, random):
    """Pieces of one random size and overlap, as (start, end). They end anywhere, or at white space."""
    size, at_spaces = random.choice([60, 150, 400, 1000]), random.random() < 0.5
    overlap, start = random.choice([0, size // 4]), 0
    while start < len(text):
        end = start + size
        while at_spaces and end < len(text) and not text[end].isspace():
            end += 1
        yield start, min(end, len(text))
        start = end - overlap if end < len(text) else end
        while at_spaces and start < end and not text[start].isspace():
            start += 1


def find(words, text):
    """Where they stand, whatever white space and tags lie between them."""
    return re.search(r"(?:\s|<[^>]*>)+".join(map(re.escape, words.split())), text).span()
