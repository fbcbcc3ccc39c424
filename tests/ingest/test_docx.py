import io
import zipfile

import pytest

from support.reading_checks import PLANTED, hidden, only, place, read, refusal, refusal_here
from support.sample_files import docx, saved, xlsx, zip_of
from trustworthy_rag.ingest import limits

TEXT = f"<t>{PLANTED}</t>"
WHITE = f'<r><rPr><color val="FFFFFF"/></rPr>{TEXT}</r>'
BOX = f"<txbxContent><p>{WHITE}</p></txbxContent>"
STYLES = """<styles><style styleId="Gone"><rPr><vanish/></rPr></style>
<style styleId="Quiet"><basedOn val="Gone"/></style><style styleId="Loop"><basedOn val="Loop"/></style></styles>"""


def word(body, prolog="", **parts):
    def links(targets):
        return "<r>" + "".join(f'<l Type="x/{kind}" Target="{kind}.xml"/>' for kind in targets) + "</r>"

    parts = {"styles": STYLES, **parts}
    main = f"{prolog}<document><body><p><r><t>Shown.</t></r></p>{body}</body></document>"
    files = {"_rels/.rels": links(["officeDocument"]), "_rels/officeDocument.xml.rels": links(parts)}
    return zip_of(files | {f"{kind}.xml": xml for kind, xml in {"officeDocument": main, **parts}.items()})


@pytest.mark.parametrize(
    ("body", "how"),
    [
        (f"<p><r><rPr><vanish/></rPr>{TEXT}</r></p>", "unshown"),
        (f'<p><pPr><pStyle val="Quiet"/></pPr><r>{TEXT}</r></p>', "unshown"),
        (f"<p><del><r><delText>{PLANTED}</delText></r></del></p>", "unshown"),
        (f'<p><r><rPr><sz val="2"/></rPr>{TEXT}</r></p>', "tiny"),
        (f"<p>{WHITE}</p>", "white"),
        (f"<tbl><tr><tc><p>{WHITE}</p></tc></tr></tbl>", "white"),
        (f'<tbl><tr><tc><tcPr><shd fill="000080"/></tcPr><p>{WHITE}</p></tc></tr></tbl>', None),
        (f'<p><r><rPr><rStyle val="Gone"/><vanish val="0"/></rPr>{TEXT}</r></p>', None),
        (f'<p><pPr><pStyle val="Loop"/><rPr><vanish/></rPr></pPr><ins><r>{TEXT}</r></ins></p>', None),
        (f"<p><r><AlternateContent><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></AlternateContent></r></p>", None),
        (f'<p><r><drawing><docPr descr="{PLANTED}"/></drawing></r></p>', None),
    ],
    ids=range(11),
)
def test_planted_text_is_read_and_marked_only_if_unseen(body, how):
    document = only("a.docx", word(body))
    assert document.text == f"Shown.\n\n{PLANTED}"
    assert hidden(document) == ([(PLANTED, how)] if how else [])


@pytest.mark.parametrize("part", ["header", "footer", "footnotes", "endnotes", "comments"])
def test_text_outside_the_body_is_read(part):
    document = only("a.docx", word("", **{part: f"<x><p><r>{TEXT}</r></p></x>"}))
    assert place(document, PLANTED).heading == part.title()
    assert hidden(document) == ([(PLANTED, "comment")] if part == "comments" else [])


def test_a_document_has_headings_tables_and_properties():
    from docx import Document

    file = Document()
    file.core_properties.title = "Keys"
    file.add_heading("Rotation")
    for cell, text in zip(file.add_table(2, 2)._cells, "abcd", strict=True):
        cell.text = text
    document = only("a.docx", saved(file))
    assert document.text == "Rotation\n\na | b\nc | d"
    assert (document.metadata["title"], place(document, "c |").heading) == ("Keys", "Rotation")
    assert hidden(only("a.docx", docx("Shown.", hidden="Unseen."))) == [("Unseen.", "unshown")]


def test_an_embedded_file_is_listed():
    assert [unread.where for unread in read("a.docx", word("", aFChunk="<html/>")).unread] == ["embedded file"]


def test_bombs_and_impostors_are_refused(monkeypatch):
    assert "entities" in refusal("a.docx", word("&a;", '<!DOCTYPE d [<!ENTITY a "aaaa">]>'))
    assert "damaged" in refusal("a.docx", word("<p>" * 300 + "</p>" * 300))
    assert "not DOCX" in refusal("a.docx", xlsx([["text"]]))
    monkeypatch.setattr(limits, "MAX_DOCX_TAGS", 100)
    assert "XML tags" in refusal_here("a.docx", word("<p/>" * 100))
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 5000)
    assert "unpacks to more" in refusal_here("a.docx", word(" " * 5000))


@pytest.mark.parametrize("respell", [str.upper, lambda name: name.replace("/", "\\")])
def test_parts_are_found_however_their_names_are_spelled(respell):
    with zipfile.ZipFile(io.BytesIO(docx("Use TLS.", heading="1\tKeys"))) as packed:
        document = only("a.docx", zip_of({respell(name): packed.read(name) for name in packed.namelist()}))
    assert place(document, "Use TLS.").heading == "1 Keys"


@pytest.mark.parametrize("name", ["~$keys.docx", "folder/._keys.docx"])
def test_a_lock_file_or_resource_fork_is_not_called_damaged(name):
    assert "beside a file" in refusal(name, bytes(162))
