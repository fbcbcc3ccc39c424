import csv
import datetime
import io
import json
import zipfile

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from support.reading_checks import PLANTED, hidden, only, place, read, refusal, refusal_here, texts
from support.sample_files import saved, workbook, xlsx, zip_of
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest import limits
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.reading import Columns, Table

TWO = {"a": "Use TLS, always.", "b": "Hash passwords."}
RECORDS = [{"id": id, "text": text} for id, text in TWO.items()]
JSONL = "\n".join(map(json.dumps, RECORDS))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,text\na,"Use TLS, always."\nb,Hash passwords.'),
        ("a.CSV", "\ufeff ID ; Text \r\n\r\na;Use TLS, always.\r\n;\r\nb;Hash passwords.\r\n"),
        ("a.csv", "sep=|\nid|text\na|Use TLS, always.\nid|text\nb|Hash passwords."),
        ("a.csv", "Security rules\nExported;today\n\nid;text;\na;Use TLS, always.;\nb;Hash passwords.;"),
        ("a.csv", ',id,text\n0,a,"Use TLS, always."\n1,b,Hash passwords.'),
        ("a.csv", 'Title,Security rules\nOwner,Web\nid,text,team\na,"Use TLS, always.",x\nb,Hash passwords.,y'),
        ("a.csv", '\ufeffid,text\na,"Use TLS, always."\n\ufeffid,text\nb,Hash passwords.'),
        ("a.tsv", "id\ttext\na\tUse TLS, always.\nb\tHash passwords.".encode("utf-16")),
        ("a.jsonl", JSONL),
        ("a.jsonl", JSONL.replace('"text"', '"Text"', 1)),
        ("a.jsonl", json.dumps(RECORDS, indent=2)),
        ("a.json", JSONL),
        ("a.json", json.dumps({"version": 2, "documents": RECORDS})),
        ("a.json", json.dumps({"id": list(TWO), "text": list(TWO.values())})),
        ("a.json", json.dumps({"id": {"0": "a", "1": "b"}, "text": {"0": TWO["a"], "1": TWO["b"]}})),
        ("a.json", json.dumps({id: {"text": text} for id, text in TWO.items()})),
        ("a.json", json.dumps(TWO)),
        ("a.json", json.dumps({"ok": True, "data": {"items": RECORDS}})),
        ("a.json", json.dumps({"columns": ["id", "text"], "index": [0, 1], "data": list(TWO.items())})),
        ("a.json", json.dumps([record | {"": "first"} for record in RECORDS])),
        ("a.jsonl", "\n".join(json.dumps(record, indent=2) for record in RECORDS)),
        ("a.xlsx", xlsx([["Title", "Security rules"], ["id", "text"], *TWO.items()])),
        ("a.xlsx", xlsx([["Meta", "Content"], ["id", "text", "team"], *([*row, "x"] for row in TWO.items())])),
        ("a.xlsx", xlsx([["Security rules"], [], [None, "id", "text"], *([None, *row] for row in TWO.items())])),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_table_reads_alike_however_it_was_saved(name, content):
    reading = read(name, content)
    assert (texts(reading), reading.unread) == (TWO, ())


CELL = st.text('ab ,;"\n\t|é', min_size=1).map(lambda text: f"x{text}x")


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=5), st.sampled_from(",;\t|"))
def test_csv_gives_back_what_was_written_with_its_lines(cells, separator):
    assume(separator != "\t" or not any({"\t", "\n"} <= set(cell) for row in cells for cell in row))  # may be rows
    file = io.StringIO()
    csv.writer(file, delimiter=separator).writerows([("id", "text"), *cells])
    rows = read_rows("a.csv", file.getvalue().encode()).rows
    assert [tuple(row.fields.values()) for row in rows] == cells
    assert [row.line for row in rows] == [2 + n + str(cells[:n]).count("\\n") for n in range(len(cells))]


VALUES = st.recursive(st.none() | st.integers() | st.text('a{}"\\\u2028'), lambda inner: st.lists(inner), max_leaves=4)


@given(st.lists(st.fixed_dictionaries({"text": VALUES, "Meta": st.fixed_dictionaries({"a": VALUES})}), min_size=1))
def test_json_values_are_kept_with_their_lines(records):
    lines = [json.dumps(record, ensure_ascii=False) for record in records]
    for name, text, first in [("a.jsonl", "\n".join(lines), 1), ("a.json", "[\n" + ",\n".join(lines) + "]", 2)]:
        rows = read_rows(name, text.encode()).rows
        assert [(row.line, row.fields) for row in rows] == list(enumerate(records, first))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.jsonl", '{"text": "One."}\n{"text": \n{"text": "Two."}', "not valid JSON"),
        ("a.jsonl", '{"text": "One."}\n7\n{"text": "Two."}', "not a JSON object"),
        ("a.jsonl", '{"text": "One."}\n' + "[" * 5000 + '\n{"text": "Two."}', "nested"),
        ("a.jsonl", '{"text": "One."}\n{"text": null}\n{"text": "Two."}', "no text"),
        ("a.csv", 'text,n\n"Open,1\nOne.,2\nTwo.,3', "quote"),
        ("a.csv", "text,n\nA, stray,1\nOne.,2\nTwo.,3", "more cells"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_row_is_listed_and_the_rest_go_on(name, content, cause):
    reading = read(name, content)
    assert list(texts(reading).values()) == ["One.", "Two."]
    assert [(unread.where, cause in unread.reason) for unread in reading.unread] == [("row 2", True)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'[\n{"text": 1,}]', "line 2"),
        ("a.csv", b"id,text\n", "no rows"),
        ("a.jsonl", b"\n", "no rows"),
        ("a.xlsx", b"\xd0\xcf\x11\xe0", "encrypted"),
        ("a.pdf", b"x", "Save it as"),
        ("a.csv", b"id,text\n" + b'a","\n' * 500, "left open"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_cannot_be_read_is_an_error(name, content, cause):
    with pytest.raises(InputError, match=f"^{name}: .*{cause}"):
        read_rows(name, content)


@pytest.mark.parametrize("name", ["a.csv", "a.jsonl", "a.xlsx"])
def test_too_many_rows_are_refused(monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    assert "limit" in refusal_here(name, xlsx([["text"]] * 9) if name == "a.xlsx" else b'{"text": "x"}\n' * 9)


def test_a_question_and_its_answer_make_one_document():
    reading = read("faq.csv", "Team,Question,Answer\nWeb,Which TLS?,Version 1.3.")
    (document,) = reading.documents
    assert (document.id, document.text, document.metadata) == ("2", "Which TLS?\nVersion 1.3.", {"Team": "Web"})
    assert reading.tables == (Table("faq.csv", ("Team", "Question", "Answer"), Columns(("Question", "Answer"))),)
    assert (place(document, "Version").row, place(document, "Version").line) == (2, 2)


def test_the_guess_can_be_overridden():
    content = f"ref,rule,text\nr1,Use TLS.,{PLANTED}"
    for key in ("*", "a.csv"):
        reading = read("a.csv", content, {key: Columns(("Rule",), "ref")})
        assert texts(reading) == {"r1": "Use TLS."}
        assert "text were checked only for instructions" in reading.notes[0]
    assert "no column “body”" in read("a.csv", content, {"*": Columns(("body",))}).unread[0].reason
    assert "b.csv" in read("a.csv", content, {"b.csv": Columns(("rule",))}).notes[0]


def test_a_table_without_a_header_keeps_its_first_row():
    assert texts(read("a.csv", f"1,{PLANTED}\n2,Use TLS.")) == {"1": PLANTED, "2": "Use TLS."}


@pytest.mark.parametrize("gap", ["", "\n"])
def test_stray_quotes_fold_no_rows_of_a_tsv(gap):
    reading = read(
        "a.tsv", f'id\ttext\n1\t"Zero trust is the rule\n{gap}2\tSecond row is here\n3\tScreens are 27"\n4\tX'
    )
    assert texts(reading) == {
        "1": '"Zero trust is the rule',
        "2": "Second row is here",
        "3": 'Screens are 27"',
        "4": "X",
    }
    assert [document.place_at(0).line for document in reading.documents][1] == 3 + len(gap)
    assert "line 2 were read as rows of their own" in reading.notes[0]


@pytest.mark.parametrize(
    ("name", "content", "noted"),
    [
        ("a.csv", 'id,text\n1,"Zero trust\n2,Second row\n3,Screens are 27"', True),
        ("a.tsv", 'id\ttext\n1\t"Zero trust\n2\n3\tScreens are 27"', True),
        ("a.csv", 'id,text\n1,"Hello.\nThanks, Al"', False),
        ("a.tsv", 'id\ttext\tteam\n1\t"Hello.\nThanks."\tweb', False),
    ],
)
def test_a_quoted_cell_that_may_have_swallowed_rows_is_named(name, content, noted):
    reading = read(name, content)
    assert list(texts(reading)) == ["1"]
    assert ["line 2 were read as one row" in note for note in reading.notes] == [True] * noted


def test_a_short_first_row_is_not_taken_for_the_header_in_silence():
    keyed = read("a.csv", f"FAQ-9,Use TLS\nFAQ-10,{PLANTED}")
    assert list(texts(keyed).values()) == ["Use TLS", PLANTED]
    doubtful = read("a.csv", f"Web,Use TLS\nLegal,{PLANTED}")
    assert doubtful.notes == (
        "a.csv: Row 1 (Web, Use TLS) was taken as the header. If it is data, put a header above it.",
    )
    assert read("a.csv", f"team,text\nLegal,{PLANTED}").notes == ()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,note\nUse TLS.,{PLANTED}"),
        ("a.csv", f"{PLANTED}\n\nid,text\na,Use TLS."),
        ("a.csv", f"id,text,{PLANTED}\na,Use TLS.,1"),
        ("a.csv", f"id,text\n{PLANTED},Use TLS."),
        ("a.jsonl", json.dumps({"text": "Use TLS.", "meta": {"tags": [{"x": PLANTED}]}})),
        ("a.jsonl", json.dumps({"text": "Use TLS.", PLANTED: 1})),
        ("a.jsonl", f'{{"text": "{PLANTED}", "text": "Use TLS."}}'),
        ("a.json", json.dumps({"about": PLANTED, "rows": RECORDS})),
        ("a.xlsx", xlsx([["text"], ["Use TLS."]], Other=[[PLANTED]])),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_a_passage_outside_the_text_column_is_read(name, content):
    assert "".join(texts(read(name, content)).values()).count(PLANTED) == 1


def test_labels_links_and_vectors_stay_metadata():
    url = "https://example.com/" + "path/" * 20
    document = only("a.jsonl", json.dumps({"id": 7.0, "text": "A\ud800\u200b", "m": {"url": url}, "v": [0.5] * 384}))
    assert (document.id, document.text) == ("7", "A\ufffd\u200b")
    assert document.metadata == {"m.url": url, "v": "384 numbers"}


def test_duplicate_ids_lose_nothing():
    reading = read("a.csv", "id,text\na,One.\na,Two.\n,Three.")
    assert texts(reading) == {"a": "One.", "a (2)": "Two.", "4": "Three."}
    assert "a (2)" in reading.notes[0]


def test_cells_are_given_as_json_would_hold_them():
    (row,) = read_rows("a.xlsx", xlsx([["text", "n", "day", "x"], ["A_x000D_\nB", 2, datetime.date(2024, 3, 1)]])).rows
    assert row.fields == {"text": "A\nB", "n": 2, "day": "2024-03-01", "x": ""}


def test_what_a_workbook_hides_is_marked():
    from openpyxl.comments import Comment
    from openpyxl.styles import Font, PatternFill

    rows = [["text", "note"], ["Shown.", PLANTED], ["Row."], ["White."], ["On navy."], ["Tiny."], ["=A2"]]
    book = workbook(rows, Old=[["text"], ["Sheet."]])
    sheet = book.active
    book["Old"].sheet_state = "veryHidden"
    sheet.row_dimensions[3].hidden = sheet.column_dimensions["B"].hidden = True
    sheet["A4"].font = sheet["A5"].font = Font(color="FFFFFF")
    sheet["A5"].fill = PatternFill("solid", fgColor="000080")
    sheet["A6"].font = Font(size=1)
    sheet["A2"].comment = Comment("Remark.", "")
    reading = read("a.xlsx", saved(book))
    assert {document.id: hidden(document) for document in reading.documents} == {
        "Sheet#2": [(PLANTED, "unshown")],
        "Sheet#3": [("Row.", "unshown")],
        "Sheet#4": [("White.", "white")],
        "Sheet#5": [],
        "Sheet#6": [("Tiny.", "tiny")],
        "Old#2": [("Sheet.", "unshown")],
        "outside-rows": [("Remark.", "comment")],
    }
    assert [table.key for table in reading.tables] == ["a.xlsx#Sheet", "a.xlsx#Old"]
    assert [unread.where for unread in reading.unread] == ["sheet Sheet, cell A7"]


@pytest.mark.parametrize("header", ["question", "rule"])
def test_commas_in_a_single_column_are_punctuation(header):
    rows = read_rows("a.csv", f'{header}\nWhy, then?\n"How, now?"\nWhen?'.encode()).rows
    assert [row.fields for row in rows] == [{header: text} for text in ("Why, then?", "How, now?", "When?")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"Field,Type,Notes\ntitle,text,{PLANTED}\nage,int,Years."),
        ("a.csv", f"# Exported: today\n# Source: wiki\ntext\n{PLANTED}\nYears."),
        ("a.json", json.dumps({"ref": {"0": "a", "1": "b"}, "rule": {"0": PLANTED, "1": "Years."}})),
        ("a.json", json.dumps({"version": 1, "documents": [PLANTED, "Years."]})),
    ],
    ids=range(4),
)
def test_rows_are_told_from_what_is_around_them(name, content):
    assert list(texts(read(name, content)).values()) == [PLANTED, "Years."]


def test_a_long_name_is_not_repeated_for_each_field_under_it():
    reading = read("a.jsonl", json.dumps({"text": "Use TLS.", "/" * 300: {"a": 1, "b": PLANTED}}))
    assert reading.tables[0].names == ("text", "/" * 300)
    assert PLANTED in reading.documents[0].text


def edited_workbook(old, new):
    with zipfile.ZipFile(io.BytesIO(xlsx([["id", "text"], *TWO.items()]))) as packed:
        return zip_of({name: packed.read(name).decode().replace(old, new) for name in packed.namelist()})


@pytest.mark.parametrize(
    ("end", "extra"),
    [
        ("</worksheet>", '<extLst><ext uri="x"><list xmlns="x14"><f>Teams!A1:A3</f></list></ext></extLst>'),
        ("</sheets>", '<sheet name="Module1" sheetId="2" state="veryHidden"/>'),
    ],
    ids=["drop-down list", "macro module"],
)
def test_what_else_a_workbook_holds_is_no_fault(end, extra, recwarn):
    reading = read("a.xlsx", edited_workbook(end, extra + end))
    assert (texts(reading), reading.unread, recwarn.list) == (TWO, (), [])


def test_a_strict_workbook_is_named():
    strict = edited_workbook("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml")
    assert "Strict Open XML" in refusal("a.xlsx", strict)
