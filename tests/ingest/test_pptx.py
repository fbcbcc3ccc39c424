import base64
import io
import zipfile

import pytest
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Inches, Pt

from support.reading_checks import PLANTED, hidden, only, place, read, refusal
from support.sample_files import deck, docx, saved, zip_of

PNG = base64.b64decode("iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNgAAAAAgABSK+kcQAAAABJRU5ErkJggg==")
BOX = (Inches(1), Inches(1), Inches(4), Inches(1))
WHOLE = (0, 0, Inches(10), Inches(7))
WHITE, NAVY = RGBColor(255, 255, 255), RGBColor(0, 0, 90)


def written(shapes, text=PLANTED, box=BOX):
    run = shapes.add_textbox(*box).text_frame.paragraphs[0].add_run()
    run.text = text
    return run


def filled(holder, colour):
    holder.fill.solid()
    holder.fill.fore_color.rgb = colour


def with_part(made, kind, xml):
    """Related to the first slide, as python-pptx cannot do it."""
    with zipfile.ZipFile(io.BytesIO(saved(made))) as packed:
        parts = {name: packed.read(name) for name in packed.namelist()}
    links = "ppt/slides/_rels/slide1.xml.rels"
    link = f'<Relationship Id="x" Type="urn:relationships/{kind}" Target="../more.xml"/></Relationships>'
    return zip_of(parts | {links: parts[links].replace(b"</Relationships>", link.encode()), "ppt/more.xml": xml})


def test_slides_are_read_in_the_order_they_are_shown_with_their_notes():
    made = deck("Rotate the keys.", "Use TLS.")
    made.slides[0].notes_slide.notes_text_frame.text = "Keys last a year."
    made.core_properties.title, made.core_properties.author = "Security", "Kim"
    order = made.element.sldIdLst
    order.append(order[0])
    document = only("a.pptx", saved(made))
    assert document.text == "Topic 2\n\nUse TLS.\n\nTopic 1\n\nRotate the keys.\n\nKeys last a year."
    assert str(place(document, "Use TLS")) == "a.pptx · slide 1 · Topic 2"
    assert str(place(document, "Keys last")) == "a.pptx · slide 2 · Speaker notes"
    assert (document.hidden, document.metadata["title"], document.metadata["author"]) == ((), "Security", "Kim")


@pytest.mark.parametrize(
    "hide", [lambda m: m.slides[1].element.set("show", "0"), lambda m: m.element.sldIdLst.__delitem__(1)]
)
def test_a_hidden_or_unlisted_slide_is_marked_with_its_notes(hide):
    made = deck("Shown.", PLANTED)
    made.slides[1].notes_slide.notes_text_frame.text = "Say it."
    hide(made)
    assert hidden(only("a.pptx", saved(made))) == [(f"Topic 2\n\n{PLANTED}\n\nSay it.", "unshown")]


def test_groups_tables_charts_links_and_alt_text_are_read():
    made = deck("Fees.")
    shapes = made.slides[0].shapes
    link = written(shapes.add_group_shape().shapes.add_group_shape().shapes, "Pay here")
    link.hyperlink.address = "https://example.com/pay"
    table = shapes.add_table(2, 2, *BOX).table
    for cell, text in zip(table.iter_cells(), ("City", "Fee", "Oslo", "60"), strict=True):
        cell.text = text
    data = CategoryChartData()
    data.categories = ["North", "South"]
    data.add_series("Sales", (1, 2))
    shapes.add_chart(XL_CHART_TYPE.PIE, *BOX, data).chart.chart_title.text_frame.text = "By region"
    shapes.add_picture(io.BytesIO(PNG), *BOX).element.nvPicPr.cNvPr.set("descr", "A map of Oslo")
    reading = read("a.pptx", saved(made))
    (document,) = reading.documents
    assert document.text.split("\n\n")[2:] == [
        *("Pay here", "City | Fee\nOslo | 60", "A map of Oslo"),
        *("By region", "Sales", "North | South"),
    ]
    assert [(one.span.of(document.text), one.target) for one in document.links] == [
        ("Pay here", link.hyperlink.address)
    ]
    assert [document.text[one.offset :][:3] for one in document.starts] == ["Cit", "Fee"]
    assert (document.hidden, reading.unread, "workbooks" in reading.notes[0]) == ((), (), True)


def white(slide):
    written(slide.shapes).font.color.rgb = WHITE


def white_by_theme(slide):
    colour = written(slide.shapes).font.color
    colour.theme_color, colour.brightness = MSO_THEME_COLOR.BACKGROUND_1, -0.05


def dark_on_dark(slide):
    filled(slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *WHOLE), NAVY)
    written(slide.shapes).font.color.rgb = NAVY


def tiny(slide):
    written(slide.shapes).font.size = Pt(1)


def tiny_by_the_master(slide):
    slide.placeholders[1].text = PLANTED
    slide.slide_layout.slide_master.element.find(".//{*}bodyStyle/{*}lvl1pPr/{*}defRPr").set("sz", "100")


def clear(slide):
    written(slide.shapes).font.fill.background()


def off_the_slide(slide):
    written(slide.shapes, box=(Inches(11), *BOX[1:]))


def moved_off_with_its_group(slide):
    written((group := slide.shapes.add_group_shape()).shapes)
    group.top = Inches(-5)


def in_a_hidden_group(slide):
    written((group := slide.shapes.add_group_shape()).shapes)
    group.element.nvGrpSpPr.cNvPr.set("hidden", "1")


def on_a_dark_slide(slide):
    slide.shapes.title.text = ""
    filled(slide.background, NAVY)
    white(slide)


def on_a_banner(slide):
    slide.shapes.add_shape(MSO_SHAPE.RECTANGLE, *WHOLE)
    white(slide)


def on_a_picture(slide):
    slide.shapes.add_picture(io.BytesIO(PNG), *WHOLE)
    white(slide)


def in_a_shape(slide):
    slide.shapes.add_shape(MSO_SHAPE.OVAL, *BOX).text = PLANTED


def partly_off_the_slide(slide):
    written(slide.shapes, box=(Inches(-1), *BOX[1:]))


@pytest.mark.parametrize(
    ("write", "how"),
    [
        *((one, "white") for one in (white, white_by_theme, dark_on_dark)),
        *((one, "tiny") for one in (tiny, tiny_by_the_master)),
        *((one, "unshown") for one in (clear, in_a_hidden_group)),
        *((one, "off-page") for one in (off_the_slide, moved_off_with_its_group)),
        *((one, None) for one in (on_a_dark_slide, on_a_banner, on_a_picture, in_a_shape, partly_off_the_slide)),
    ],
)
def test_only_what_cannot_be_seen_is_marked(write, how):
    made = deck("")
    write(made.slides[0])
    document = only("a.pptx", saved(made))
    assert (PLANTED in document.text, hidden(document)) == (True, [(PLANTED, how)] if how else [])


@pytest.mark.parametrize(
    ("kind", "xml", "heading", "marked"),
    [
        ("comments", "<cmLst><cm><text>{}</text></cm></cmLst>", "Comments", True),
        (
            "comments",
            "<cm><replyLst><reply><txBody><p><r><t>{}</t></r></p></txBody></reply></replyLst></cm>",
            "Comments",
            True,
        ),
        ("diagramData", "<dataModel><pt><t><p><r><t>{}</t></r></p></t></pt></dataModel>", "Diagram", False),
    ],
)
def test_old_and_new_comments_and_smartart_are_read(kind, xml, heading, marked):
    document = only("a.pptx", with_part(deck("Shown."), kind, xml.format(PLANTED)))
    assert (place(document, PLANTED).heading, hidden(document)) == (heading, [(PLANTED, "comment")] * marked)


def test_what_a_deck_holds_besides_text_is_listed():
    made = deck("Shown.")
    made.slides[0].shapes.add_ole_object(io.BytesIO(docx("Inside.")), "Word.Document.12", *BOX)
    made.slides.add_slide(made.slide_layouts[6]).shapes.add_picture(io.BytesIO(PNG), *WHOLE)
    assert [one.where for one in read("a.pptx", saved(made)).unread] == ["slide 1", "slide 2"]
    assert "not PPTX" in refusal("a.pptx", docx("A letter."))
