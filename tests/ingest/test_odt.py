import pytest

from support.reading_checks import PLANTED, hidden, only, place, read, refusal
from support.sample_files import docx, odt, zip_of


def style(name, family, properties, parent=""):
    return (
        f'<style:style style:name="{name}" style:family="{family}" style:parent-style-name="{parent}">'
        f"<style:text-properties {properties}/></style:style>"
    )


STYLES = "".join(
    [
        style("Gone", "text", 'text:display="none"'),
        style("White", "text", 'fo:color="#ffffff"'),
        style("Small", "text", 'fo:font-size="10%"'),
        style("Banner", "paragraph", 'fo:background-color="#000060"'),
        style("Tiny", "paragraph", 'fo:font-size="2pt"', parent="Child"),
        style("Child", "paragraph", "", parent="Tiny"),
    ]
)


def span(name):
    return f'<text:span text:style-name="{name}">{PLANTED}</text:span>'


def test_headings_lists_tables_links_notes_and_properties_are_read():
    note = "<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>In euros.</text:p>"
    row = "<table:table-row>" + "<table:table-cell><text:p>{}</text:p></table:table-cell>" * 2 + "</table:table-row>"
    body = f"""
        <text:h text:outline-level="2">Travel<text:s/>fees</text:h>
        <text:p>Ask <text:a xlink:href="https://example.com/desk">the <text:span>de</text:span>sk</text:a> for
        prices{note}</text:note-body></text:note> first.</text:p>
        <text:list><text:list-item><text:p>Book early.</text:p></text:list-item></text:list>
        <table:table><table:table-header-rows>{row.format("City", "Fee")}</table:table-header-rows>
        {row.format("Oslo", "60")}</table:table>
        <text:p><draw:frame><draw:image/><svg:desc>A map.</svg:desc></draw:frame></text:p>"""
    footer = "<style:master-page><style:footer><text:p>Internal.</text:p></style:footer></style:master-page>"
    document = only("a.odt", odt(body, meta="<dc:title>Travel</dc:title>", styles=footer))
    assert document.text.split("\n\n") == [
        *("Travel fees", "Ask the desk for prices first.", "Book early.", "City | Fee\nOslo | 60"),
        *("A map.", "In euros.", "Internal."),
    ]
    assert [place(document, one).heading for one in ("Oslo", "In euros")] == ["Travel fees", "Footnotes"]
    assert [(one.span.of(document.text), one.target) for one in document.links] == [
        ("the desk", "https://example.com/desk")
    ]
    assert [one.of for one in document.starts] == ["item", "header", "header"]
    assert (document.hidden, document.metadata) == ((), {"title": "Travel"})


@pytest.mark.parametrize(
    ("body", "how"),
    [
        (f"<text:p>{span('Gone')}</text:p>", "unshown"),
        (f'<text:section text:display="none"><text:p>{PLANTED}</text:p></text:section>', "unshown"),
        (f'<text:p><text:hidden-text text:string-value="{PLANTED}" text:is-hidden="true"/></text:p>', "unshown"),
        (f'<text:p><text:hidden-paragraph text:is-hidden="true"/>{PLANTED}</text:p>', "unshown"),
        (
            "<text:tracked-changes><text:changed-region><text:deletion><office:change-info><dc:creator>Kim</dc:creator>"
            f"</office:change-info><text:p>{PLANTED}</text:p></text:deletion></text:changed-region>"
            "</text:tracked-changes>",
            "unshown",
        ),
        (
            f"<text:p><office:annotation><dc:creator>Kim</dc:creator><text:p>{PLANTED}</text:p></office:annotation>"
            "</text:p>",
            "comment",
        ),
        (f"<text:p>{span('White')}</text:p>", "white"),
        (f"<text:p>{span('Small')}</text:p>", "tiny"),
        (f'<text:p text:style-name="Child">{PLANTED}</text:p>', "tiny"),
        (f'<text:p text:style-name="Banner">{span("White")}</text:p>', None),
        (f"<draw:frame><draw:text-box><text:p>{span('White')}</text:p></draw:text-box></draw:frame>", None),
    ],
    ids=range(11),
)
def test_only_what_cannot_be_seen_is_marked(body, how):
    document = only("a.odt", odt(f"<text:p>Shown.</text:p>{body}", STYLES))
    assert (document.text, hidden(document)) == (f"Shown.\n\n{PLANTED}", [(PLANTED, how)] if how else [])


def test_what_is_not_read_is_listed():
    (unread,) = read("a.odt", odt("<text:p>Shown.<draw:frame><draw:object/></draw:frame></text:p>")).unread
    assert unread.where == "embedded file"
    locked = zip_of({"META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>"})
    assert "encrypted" in refusal("a.odt", locked)
    assert "not ODT" in refusal("a.odt", docx("A letter."))


def test_the_program_that_saved_it_is_a_label_and_no_part_of_the_text():
    program = "LibreOffice/7.6.4.1$Linux_X86_64 LibreOffice_project/" + "e19e193f" * 5
    document = only("a.odt", odt("<text:p>Use TLS.</text:p>", meta=f"<meta:generator>{program}</meta:generator>"))
    assert (document.text, program in {label.text for label in document.labels}) == ("Use TLS.", True)
