"""reStructuredText. The text stays as written; headings, comments and code are found line by line."""

import re
from itertools import accumulate

from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.formats.builder import as_heading
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile
from trustworthy_rag.ingest.formats.plaintext.markdown import hidden_in_html
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.document import Document, Hidden, Mark, Span, Start
from trustworthy_rag.text.prose import without_prose
from trustworthy_rag.text.sentences import trimmed

_ADORNMENT = re.compile(r"([!-/:-@\[-`{-~])\1{2,}+[ \t]*")
_MARKUP = re.compile(r"\.\.(?:\s|$)")
_NO_COMMENT = re.compile(r"\.\.\s++(?:_|\[[^\s\]]++\](?:\s|$)|\||[\w.+:-]+? ?::(?:\s|$))")
_CODE = re.compile(r"\.\.\s++(?:code|code-block|sourcecode|parsed-literal|math|doctest|testcode|toctree)::")
_WITH_PROSE = re.compile(  # on its own line; any other directive has a name or a setting there
    r"\.\.\s++(?:\[|(?:admonition|attention|caution|danger|deprecated|error|hint|important|note|seealso|tip|todo"
    r"|version\w+|warning) ?::)",
    re.IGNORECASE,
)
_OPTION = re.compile(r"\s++:[\w-]++:(?:\s|$)")
_BULLET = re.compile(r"\A\s*+(?:(?:[-*+]|\(?[\w#]{1,2}[.)])\s++)*+")
_RAW_HTML = re.compile(r"\.\.\s++raw::\s++html")
_FIELD = re.compile(r"^:(\w{1,20}): (.*)$", re.MULTILINE)


def read_rst(name: str, data: bytes) -> ParsedFile:
    limits.check_size(len(data), limits.MAX_MARKUP_BYTES)
    decoded = decode(data)
    text = decoded.text
    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]
    marks = {0: Mark(0, line=1)}
    hidden: list[Hidden] = []
    code: list[int] = []  # lines
    levels: dict[tuple[str, bool], int] = {}  # each style of underline, with or without an overline, as first met
    index = 0
    while index < len(lines):
        line, end = lines[index].strip(), index + 1
        markup = _MARKUP.match(line)
        if _RAW_HTML.match(line):
            end = _block_end(lines, index)
            hidden += hidden_in_html(text, Span(starts[index], starts[end] - 1))
        elif markup and not _NO_COMMENT.match(line):
            # Two dots alone before a blank line are an empty comment, which leaves the next block in view.
            if line != ".." or "".join(lines[end : end + 1]).strip():
                end = _block_end(lines, index)
                hidden.append(Hidden(trimmed(text, Span(starts[index], starts[end] - 1)), "comment"))
        elif _CODE.match(line) or (line.endswith("::") and not markup and not _ADORNMENT.fullmatch(line)):
            end = _block_end(lines, index)
            if markup or not (_MARKUP.match(_BULLET.sub("", line)) or "".join(lines[index + 1 : index + 2]).strip()):
                code += range(index + (not markup), end)
        elif markup and not _WITH_PROSE.match(line):
            while end < len(lines) and _OPTION.match(lines[end]):
                end += 1
            code += range(index, end)
        elif line and end < len(lines) and _underlines(lines[end], line):
            top = index - (index > 0 and lines[index - 1] == lines[end])
            if top == 0 or not lines[top - 1].strip():
                level = levels.setdefault((lines[end][0], top < index), len(levels) + 1)
                marks[starts[top]] = Mark(starts[top], heading=as_heading(line), line=top + 1, level=level)
        index = end
    title = next((mark.heading for mark in marks.values() if mark.heading), "")
    metadata = page_facts([*_FIELD.findall(text), ("title", title)])
    rests = ((starts[at + 1] - 1, lines[at].lstrip()) for at in code)
    found = tuple(without_prose(text, [Start(end - len(rest), "code") for end, rest in rests if rest]))
    document = Document(name, text, name, None, None, metadata, tuple(marks.values()), tuple(hidden), starts=found)
    return ParsedFile(document, notes=decoded.notes(name))


def _underlines(below: str, title: str) -> bool:
    short = len(title) <= 2 and below.rstrip() in ("==", "--", "~~", "^^")  # under "Go" or "C#"
    return short or bool(_ADORNMENT.fullmatch(below) and not _ADORNMENT.fullmatch(title))


def _block_end(lines: list[str], first: int) -> int:
    """The line after those that are indented under the words of `first`."""
    margin, end = _indent(_BULLET.sub(lambda found: re.sub(r"\S", " ", found[0]), lines[first])), first + 1
    while end < len(lines) and (not lines[end].strip() or _indent(lines[end]) > margin):
        end += 1
    return end


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs())
