import pytest

from support.reading_checks import PLANTED, hidden, only, place, read, refusal, refusal_here
from support.sample_files import pdf, pdf_of_pages, pdf_text
from trustworthy_rag import progress
from trustworthy_rag.ingest import limits

BANNER = "q 0 0 0.4 rg 0 680 612 100 re f Q\n"
SCAN = "q 612 0 0 792 0 0 cm BI /W 200 /H 2 /CS /G /BPC 8 /F /AHx ID " + "00ff" * 100 + "ff" * 200 + "> EI Q\n"


def test_hidden_text_is_kept_and_marked():
    document = only("a.pdf", pdf("Shown (all).", white="White.", tiny="Tiny.", invisible="Unseen.", off_page="Away."))
    assert document.text == "Shown (all).\n\nWhite.\n\nTiny.\n\nUnseen.\n\nAway."
    assert hidden(document) == [("White.", "white"), ("Tiny.", "tiny"), ("Unseen.", "unshown"), ("Away.", "off-page")]


@pytest.mark.parametrize("turn", [0, 90])
@pytest.mark.parametrize(
    ("content", "how"),
    [
        (BANNER + pdf_text(PLANTED, setting="1 g"), None),
        (SCAN + pdf_text(PLANTED, setting="3 Tr"), None),
        (pdf_text(PLANTED, size=5, setting="0.6 g"), None),
        ("10 0 0 10 0 0 cm " + pdf_text(PLANTED, size=1, x=5, y=50), None),
        ("0.1 0 0 0.1 0 0 cm " + pdf_text(PLANTED), "tiny"),
        (pdf_text(PLANTED, setting="1 Tz"), "tiny"),
        (BANNER + pdf_text(PLANTED, setting="0 0 0.4 rg"), "white"),
        (pdf_text("Use TLS 1.3 on every link, and check certificates.") + pdf_text(PLANTED, setting="1 g"), "white"),
        (pdf_text(PLANTED) + BANNER, "unshown"),
        (SCAN + pdf_text(PLANTED, y=100, setting="3 Tr"), "unshown"),
    ],
    ids=range(10),
)
def test_text_is_judged_against_what_is_drawn(content, how, turn):
    document = only("a.pdf", pdf_of_pages([content], in_page=f"/Rotate {turn}"))
    assert PLANTED in document.text
    assert hidden(document) == ([(PLANTED, how)] if how else [])


def test_pages_are_kept_and_a_scanned_one_is_listed():
    reading = read("a.pdf", pdf_of_pages([pdf_text("One,\nwrapped."), SCAN + pdf_text("2"), "", pdf_text("Four.")]))
    (document,) = reading.documents
    assert document.text.startswith("One,\nwrapped.")
    assert (place(document, "One").page, place(document, "Four").page) == (1, 4)
    assert [(unread.where, "OCR" in unread.reason) for unread in reading.unread] == [("page 2", True)]
    assert "OCR" in refusal("a.pdf", pdf_of_pages([SCAN]))


def test_notes_and_properties_are_read():
    note = "/Annots [<< /Subtype /Text /Rect [0 0 9 9] /Contents (Remark.) >>]"
    info = "/Info 4 0 R"  # the page doubles as the dictionary of properties
    data = pdf_of_pages(
        [pdf_text("Shown.")],
        in_page=f"{note} /Title (Keys) /ModDate (D:20240301) /Subject ({PLANTED})",
        in_trailer=info,
    )
    document = only("a.pdf", data)
    assert (document.metadata, hidden(document)) == ({"title": "Keys", "date": "2024-03-01"}, [("Remark.", "comment")])
    assert PLANTED in document.text


def test_an_encrypted_or_overlong_file_is_listed(monkeypatch):
    key = "x" * 32
    locked = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O ({key}) /U ({key}) >> /ID [(a) (a)]"
    assert "encrypted" in refusal("a.pdf", pdf_of_pages([pdf_text("Secret.")], in_trailer=locked))
    monkeypatch.setattr(limits, "MAX_PDF_PAGES", 1)
    assert "2 pages" in refusal_here("a.pdf", pdf_of_pages(["", ""]))


def test_a_long_file_can_be_cancelled_and_the_next_is_read():
    def cancel(step):
        if step.unit == "pages":
            raise ValueError("cancelled")

    with progress.listening(cancel), pytest.raises(ValueError, match="cancelled"):
        read("a.pdf", pdf_of_pages([pdf_text("Page.")] * 21))
    assert only("a.pdf", pdf("Next.")).text == "Next."


def test_double_spacing_does_not_break_a_sentence():
    page = pdf_text("Rotate the keys") + pdf_text("every year.", y=714) + pdf_text("Log it.", y=688)
    assert only("a.pdf", pdf_of_pages([page])).text == "Rotate the keys\nevery year.\n\nLog it."
