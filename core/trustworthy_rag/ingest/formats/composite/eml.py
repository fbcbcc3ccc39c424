"""E-mail messages: what a mail program shows, what only another version says, and the attachments."""

import codecs
import mimetypes
import re
from email import errors, message_from_bytes, policy
from email.message import EmailMessage, Message
from typing import cast

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.formats.builder import DocumentBuilder, as_heading
from trustworthy_rag.ingest.formats.composite.alternatives import differences
from trustworthy_rag.ingest.formats.metadata import page_facts
from trustworthy_rag.ingest.formats.parser import ParsedFile, refusing_broken
from trustworthy_rag.ingest.formats.web.html import read_html
from trustworthy_rag.ingest.reading import Unread
from trustworthy_rag.text.decoding import decode
from trustworthy_rag.text.dictionary import in_dictionary
from trustworthy_rag.text.document import Document
from trustworthy_rag.text.labels import spelled_out
from trustworthy_rag.text.unmasking import unmask

_BODIES = ("text/plain", "text/html")
_CUT_OFF = (errors.CloseBoundaryNotFoundDefect, errors.InvalidBase64LengthDefect, errors.StartBoundaryNotFoundDefect)
_CODE = re.compile(r"[A-Za-z0-9+/]{24,}+={0,2}")
_ESCAPED = ("iso-2022", "utf-7")  # mail programs honour these, which `decode` never guesses
# Headers are read as plain text: the default policy would drop what does not fit an address's or a date's grammar.
_AS_TEXT = policy.default.header_factory["x-any"]  # type: ignore[index]


def read_eml(name: str, data: bytes) -> ParsedFile:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = decode(data).text.encode()
    with refusing_broken("an e-mail"):
        message = message_from_bytes(data.removeprefix(codecs.BOM_UTF8).lstrip(), policy=policy.default)
        if not (headers := _headers(message)):
            raise InputError("The file has no headers, so it is not an e-mail. If it is plain text, name it .txt.")
        mail = _Mail(name)
        subject = next((value for key, value in headers if key == "subject"), "")
        mail.draft.heading, mail.draft.level = as_heading(subject) or None, 1
        mail.draft.paragraph(subject)
        mail.read(message, mail.draft)
        if any(isinstance(defect, _CUT_OFF) for part in message.walk() for defect in part.defects):
            mail.unread.append(Unread(name, "The message is cut off or damaged. Save it again.", "one of its parts"))
    facts = [("title", subject), *(("author" if key == "from" else key, value) for key, value in headers)]
    if not mail.draft.document(name).text:  # it only carries attachments
        mail.draft.paragraph(", ".join(file for file, _ in mail.attachments))
    document = mail.draft.document(name, page_facts(facts))
    return ParsedFile(document, tuple(mail.unread), tuple(mail.notes), tuple(mail.attachments))


def _headers(part: Message) -> list[tuple[str, str]]:
    return [(key.lower(), str(_AS_TEXT(key, " ".join(value.split())))) for key, value in part.raw_items()]


def _if_legible(code: re.Match[str]) -> str:
    """Servers add pages of signatures in base64, which the signals would take for an attack or another language."""
    return code[0] if unmask(code[0]).disguises or _is_words(spelled_out(code[0])) else ""


def _is_words(text: str) -> bool:
    return 2 * sum(len(word) for word in text.split() if len(word) > 2 and in_dictionary(word)) > len(text)


class _Mail:
    def __init__(self, name: str) -> None:
        self.draft = DocumentBuilder()
        self.unread: list[Unread] = []
        self.notes: list[str] = []
        self.attachments: list[tuple[str, bytes]] = []
        self._name = name

    def read(self, part: EmailMessage, draft: DocumentBuilder) -> None:
        kind = part.get_content_type()
        self.draft.label([[_CODE.sub(_if_legible, value) for _, value in _headers(part)], part.preamble, part.epilogue])
        if coding := str(part.get("content-transfer-encoding", "")).strip():
            # With a space or a comment after its name, the library would hand back the text undecoded.
            part.replace_header("content-transfer-encoding", re.split(r"[\s(;]", coding)[0])
        inner = cast(list[EmailMessage], part.get_payload()) if part.is_multipart() else []
        if kind == "multipart/alternative" and inner:
            self._alternatives(inner, draft)
        elif kind in ("message/rfc822", "message/global") and inner:
            # As it was written, since folding its headers anew can fail.
            content = inner[0].as_bytes(policy=policy.compat32.clone(max_line_length=None))
            self.attachments.append((f"{(part.get_filename() or 'message').removesuffix('.eml')}.eml", content))
        elif inner:
            for one in inner:
                self.read(one, draft)
        elif (kind in _BODIES or kind.startswith("multipart/")) and not part.is_attachment():
            self._body(part, draft)
        elif kind.startswith("image/") and "content-id" in part and not part.is_attachment():
            self.notes.append("Pictures in the body of an e-mail were not read.")
        else:
            file = part.get_filename() or f"attachment{mimetypes.guess_extension(kind) or ''}"
            self.attachments.append((file, _payload(part)))

    def _alternatives(self, parts: list[EmailMessage], draft: DocumentBuilder) -> None:
        """A mail program shows the HTML, and loaders often take the plain text."""
        versions: list[tuple[bool, Document]] = []
        for part in parts:
            self.read(part, version := DocumentBuilder())
            document = version.document(self._name)
            versions.append((bool(document.text) and part.get_content_type() != "text/plain", document))
        *others, shown = (document for _, document in sorted(versions, key=lambda one: (one[0], bool(one[1].text))))
        draft.include(shown)
        links = " ".join(link.target for link in shown.links)
        for other in others:
            self.draft.label([label.text for label in other.labels])
            for sentence, reworded in differences(other.text, shown.text, links):
                draft.heading, draft.level = "Alternative version", 2
                draft.paragraph(sentence, "unshown" if reworded else None)

    def _body(self, part: EmailMessage, draft: DocumentBuilder) -> None:
        charset = part.get_content_charset() or ""
        data = part.get_content().encode(errors="replace") if charset.startswith(_ESCAPED) else _payload(part)
        if not data.strip():
            return
        try:
            decoded = decode(data, charset)
            self.notes += decoded.notes(self._name)
            if part.get_content_type() == "text/html":
                draft.include(read_html(self._name, decoded.text.encode(), lambda href: None).document)
            else:
                draft.paragraph(decoded.text)
        except InputError as error:
            self.unread.append(Unread(self._name, str(error), f"its {part.get_content_type()} part"))


def _payload(part: EmailMessage) -> bytes:
    return cast(bytes | None, part.get_payload(decode=True)) or b""
