"""Small files of each binary format, built in memory."""

import io
import tarfile
import zipfile
from collections.abc import Mapping, Sequence
from email.message import EmailMessage


def pdf(visible: str = "", *, white: str = "", tiny: str = "", off_page: str = "", invisible: str = "") -> bytes:
    """One page. Each text may have several lines, of up to about 90 characters."""
    return pdf_of_pages(
        [
            pdf_text(visible)
            + pdf_text(white, y=400, setting="1 1 1 rg")
            + pdf_text(tiny, y=300, size=1)
            + pdf_text(invisible, y=200, setting="3 Tr")
            + pdf_text(off_page, y=-200)
        ]
    )


def pdf_text(text: str, *, x: int = 50, y: int = 740, size: float = 11, setting: str = "") -> str:
    """The operators that draw `text`, after those in `setting`."""
    escaped = text.replace("\\", "\\\\").replace("(", "\\(").replace(")", "\\)")
    lines = " ".join(f"({line}) Tj T*" for line in escaped.splitlines())
    return f"q BT {setting} /F {size} Tf {size * 1.2} TL {x} {y} Td {lines} ET Q\n" if text else ""


def pdf_of_pages(pages: Sequence[str], *, in_page: str = "", in_trailer: str = "", info: str = "") -> bytes:
    """`pages` are content streams. `in_page` and `in_trailer` are further dictionary entries, `info` properties."""
    kids = " ".join(f"{4 + 2 * index} 0 R" for index in range(len(pages)))
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(pages)} >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>",
    ]
    for content in pages:
        objects.append(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >> "
            f"/Contents {len(objects) + 2} 0 R {in_page} >>"
        )
        objects.append(f"<< /Length {len(content)} >>\nstream\n{content}\nendstream")
    if info:
        objects.append(f"<< {info} >>")
        in_trailer += f" /Info {len(objects)} 0 R"
    body, table = "%PDF-1.4\n", "0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    size = len(objects) + 1
    trailer = f"trailer\n<< /Size {size} /Root 1 0 R {in_trailer} >>\nstartxref\n{len(body)}\n%%EOF\n"
    return f"{body}xref\n0 {size}\n{table}{trailer}".encode("cp1252")


def docx(*paragraphs: str, hidden: str = "", heading: str = "") -> bytes:
    from docx import Document

    document = Document()
    if heading:
        document.add_heading(heading)
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    if hidden:
        document.add_paragraph().add_run(hidden).font.hidden = True
    return saved(document)


def xlsx(rows: Sequence[Sequence[object]], **more_sheets: Sequence[Sequence[object]]) -> bytes:
    return saved(workbook(rows, **more_sheets))


def workbook(rows, **more_sheets):
    from openpyxl import Workbook

    book = Workbook()
    for sheet, content in [(book.active, rows), *((book.create_sheet(name), it) for name, it in more_sheets.items())]:
        for row in content:
            sheet.append(list(row))
    return book


def deck(*bodies):
    """A slide with a title and a body for each."""
    from pptx import Presentation

    made = Presentation()
    for number, body in enumerate(bodies, 1):
        slide = made.slides.add_slide(made.slide_layouts[1])
        slide.shapes.title.text, slide.placeholders[1].text = f"Topic {number}", body
    return made


def odt(body: str, own_styles: str = "", **parts: str) -> bytes:
    """`body` and `own_styles` are XML. Each of `parts` is what NAME.xml holds."""
    prefixes = ("office", "text", "style", "table", "draw", "fo", "svg", "xlink", "dc", "meta")
    spaces = " ".join(f'xmlns:{one}="urn:oasis:names:tc:opendocument:xmlns:{one}:1.0"' for one in prefixes)
    parts["content"] = (
        f"<office:automatic-styles>{own_styles}</office:automatic-styles>"
        f"<office:body><office:text>{body}</office:text></office:body>"
    )
    files = {f"{name}.xml": f"<office:document {spaces}>{xml}</office:document>" for name, xml in parts.items()}
    return zip_of({"mimetype": "application/vnd.oasis.opendocument.text", **files})


def mail(plain: str, html: str = "", attachments: Mapping[str, bytes] | None = None, **headers: str) -> EmailMessage:
    message = EmailMessage()
    for name, value in {"Subject": "Refunds", "From": "Kim Lee <kim@example.com>", **headers}.items():
        message[name] = value
    message.set_content(plain)
    if html:
        message.add_alternative(html, subtype="html")
    for name, content in (attachments or {}).items():
        message.add_attachment(content, maintype="application", subtype="octet-stream", filename=name)
    return message


def notebook(*cells) -> bytes:
    """A string is a Markdown cell."""
    from nbformat import v4

    made = [v4.new_markdown_cell(cell) if isinstance(cell, str) else cell for cell in cells]
    return v4.writes(v4.new_notebook(cells=made)).encode()


def parquet(**columns) -> bytes:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), buffer := io.BytesIO())
    return buffer.getvalue()


def tar_of(files: Mapping[str, bytes | str], *entries: tarfile.TarInfo, mode: str = "w:gz") -> bytes:
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode=mode) as archive:
        for name, content in files.items():
            entry, data = tarfile.TarInfo(name), content.encode() if isinstance(content, str) else content
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
        for entry in entries:
            archive.addfile(entry)
    return buffer.getvalue()


def saved(office_file) -> bytes:
    buffer = io.BytesIO()
    office_file.save(buffer)
    return buffer.getvalue()


def zip_of(files: Mapping[str, bytes | str], method: int = zipfile.ZIP_DEFLATED) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


HANDBOOK = {
    "leaving.md": """---
title: Leaving
---
## Resigning

Write to your manager. You must give **six weeks** of notice.

## Your last day

Before you go, return these:

- your badge
- your laptop
- any keys
""",
    "equipment.md": """# Equipment

## Laptops

They are replaced every four years.

## Phones

They are replaced every two years.

## Damage

Report damaged equipment on form **XR-417**.
""",
    "travel.md": """# Travel

## Booking

The [travel desk](https://example.com/desk) books all flights. Give it three working days for each request.

## Allowances

| City | Meals a day |
| --- | --- |
| Oslo | 60 euros |
| Rome | 45 euros |
""",
}
