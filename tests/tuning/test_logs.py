import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from langchain_core.documents import Document

from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.files import read_rows
from trustworthy_rag.ingest.logs.contexts import split_at_bars
from trustworthy_rag.ingest.logs.labels import Meaning, label_text
from trustworthy_rag.ingest.logs.reader import log_from_rows

PASSAGES = ["It's open at six.", 'The sign says "closed",\nat ten.']
ROW = {"question": "When?", "answer": "At six.", "contexts": PASSAGES}


def read(*rows, format="jsonl", **chosen):
    data = io.BytesIO()
    if format == "jsonl":
        data.write("\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows).encode())
    else:
        frame = pd.DataFrame(rows)
        {"csv": frame.to_csv, "xlsx": frame.to_excel, "json": lambda to: frame.to_json(to, orient="records")}[format](
            data
        )
    return log_from_rows("log", read_rows(f"log.{format}", data.getvalue()), chosen)


def said(record):
    return record.question, record.answer, [chunk.text for chunk in record.contexts]


@pytest.mark.parametrize("format", ["jsonl", "json", "csv", "xlsx"])
@pytest.mark.parametrize(
    "names",
    [
        ("user_input", "response", "retrieved_contexts"),
        ("input", "actual_output", "retrieval_context"),
        ("input", "actualOutput", "retrievalContext"),
        ("input", "output", "context"),
        ("query", "response", "context"),
    ],
)
def test_other_tools_logs_are_recognised_in_every_format(names, format):
    row = dict(zip(names, ROW.values(), strict=True)) | {"reference": "Gold.", "Model": "m", "scores": [0.5, 12]}
    log = read(row | {"label": 1}, row | {"label": 0}, row, format=format)
    assert [said(record) for record in log.entries] == [tuple(ROW.values())] * 3
    assert [log.meaning.is_bad(record.label) for record in log.entries] == [True, False, None]
    assert [chunk.metadata["retrieval score"] for chunk in log.entries[0].contexts] == ["0.5", "12"]
    assert log.entries[0].model == "m"


@pytest.mark.parametrize("cell", [json.dumps(PASSAGES), repr(PASSAGES), str(np.array(PASSAGES, object))])
def test_a_list_in_a_cell_is_split_however_it_was_written(cell):
    assert said(read(ROW | {"contexts": cell}, format="csv").entries[0])[2] == PASSAGES


def test_any_other_names_can_be_mapped_even_inside_objects():
    row = {"Prompt": "When?", "out": {"text": "At six."}, "docs": PASSAGES, "label": "faq"}
    log = read(row, question="prompt", answer="out.text", contexts="docs", label=None)
    assert (said(log.entries[0]), log.meaning) == (tuple(ROW.values()), Meaning())
    for chosen, words in (({}, "no “question” field"), ({"question": "asked"}, "no column “asked”")):
        with pytest.raises(InputError, match=words):
            read(row, **chosen)


def test_a_bad_row_is_reported_with_its_number_and_keeps_its_label():
    cut = json.dumps(["word " * 7000])[:32_767]
    log = read(ROW | {"answer": [1], "label": "bad"}, "{broken", ROW | {"contexts": cut}, ROW | {"scores": [1]})
    assert [(record.fault or "")[:5] for record in log.entries] == ["Row 1", "Row 3", ""]
    assert (log.entries[0].label, log.unread[0].where) == ("bad", "row 2")
    assert "left out, in row 4" in log.notes[0]


def test_a_broken_list_and_a_row_of_totals_do_not_pass_in_silence():
    log = read(ROW | {"contexts": '["One.", "Tw', "label": 0}, {"id": "Total", "label": 1}, format="csv")
    assert "taken as one passage, in row 2" in log.notes[0]
    assert "no question, answer or contexts" in log.entries[1].fault
    assert log.meaning.values == ("0",)


@pytest.mark.parametrize(
    ("column", "values", "bad", "good"),
    [
        ("label", [1.0, "０", "1,0", "0.00E+00", None, float("nan")], ("1",), ("0",)),
        ("is_correct", [True, "FALSE"], ("false",), ("true",)),
        ("hallucinated", ["Yes ", "no"], ("yes",), ("no",)),
        ("label", ["Factual", "hallucinated", "unsure"], ("hallucinated",), ("factual",)),
        ("label", [1, 2, 5], (), ()),
    ],
)
def test_which_label_means_bad_is_guessed_only_where_it_is_plain(column, values, bad, good):
    meaning = Meaning.guess(column, map(label_text, values))
    assert (meaning.bad, meaning.good) == (bad, good)
    assert (meaning.flipped().bad, meaning.flipped().good) == (good, bad)
    assert all(f"“{value}”" in str(meaning) for value in meaning.values)


def test_choosing_the_bad_labels_makes_the_rest_good():
    meaning = Meaning.guess("label", ["1", "2", "5"])
    assert meaning.with_bad(["1.0", "2"]).good == ("5",)
    with pytest.raises(InputError, match="No row has the label “3”"):
        meaning.with_bad(["3"])


FORMATS = pytest.mark.parametrize("format", ["jsonl", "json", "csv", "xlsx"])
GATES = ["The gate opens at six.", "The gate opens at nine.", "Parking is free."]
TABLE = "| Gate | Opens |\n| --- | :-: |\n| North | six |\n| South | nine |"
DEEPEVAL = {"input": "When?", "actual_output": "At six.", "expected_output": None, "context": None}
PHOENIX = {"input": "When?", "output": "At six.", "reference": "The gate opens at six.\n\nParking is free."}
DOCUMENT = {"page_content": GATES[0], "metadata": {"source": "gates.md"}}


@FORMATS
def test_deepeval_contexts_are_split_at_bars_and_no_other_log_is(format):
    row = DEEPEVAL | {"retrieval_context": "|".join(GATES), "scores": "0.9|0.8|0.1"}
    log = read(row, DEEPEVAL | {"retrieval_context": None, "context": "One.|Two."}, format=format)
    assert [said(record)[2] for record in log.entries] == [GATES, ["One.", "Two."]]
    assert log.entries[0].contexts[2].metadata == {"retrieval score": "0.1"}
    assert ["split at each" in log.notes[0], "its “context” is used" in log.notes[1]] == [True, True]
    for text in (TABLE, "Run ps | grep gate."):
        assert said(read(ROW | {"contexts": text}, format=format).entries[0])[2] == [text]
        assert said(read(DEEPEVAL | {"retrieval_context": [text]}, format=format).entries[0])[2] == [text]


@given(
    st.lists(
        st.sampled_from([*GATES, "Two\nlines.", TABLE, f"Hours:\n\n{TABLE}\n\nSee above."]),
        min_size=1,
        max_size=4,
    )
)
def test_a_table_inside_a_deepeval_context_stays_whole(passages):
    assert said(read(DEEPEVAL | {"retrieval_context": "|".join(passages)}).entries[0])[2] == passages


@given(st.text("|-: a\n", max_size=30))
def test_splitting_at_bars_loses_nothing(text):
    assert "|".join(split_at_bars(text)) == text


@FORMATS
@pytest.mark.parametrize("span", [{}, {"context.span_id": "a"}])
def test_phoenix_keeps_the_retrieved_text_in_reference(span, format):
    log = read(span | PHOENIX, format=format)
    assert said(log.entries[0]) == ("When?", "At six.", [PHOENIX["reference"]])
    assert "Phoenix" in log.notes[-1]


def test_a_phoenix_span_is_not_a_context():
    assert said(read(PHOENIX | {"context": {"span_id": "a"}}).entries[0])[2] == [PHOENIX["reference"]]


def test_a_gold_answer_is_never_taken_for_the_contexts_and_a_doubt_is_put_to_the_user():
    with pytest.raises(InputError, match="In Ragas, “reference” is the gold answer"):
        read({"user_input": "When?", "response": "At six.", "reference": "Six."})
    assert said(read(PHOENIX | {"contexts": []}).entries[0])[2] == []
    doubtful = {"question": "When?", "answer": "At six.", "reference": "Six."}
    with pytest.raises(InputError, match=r"Is “reference” the retrieved text.*contexts=reference"):
        read(doubtful)
    assert said(read(doubtful, contexts="reference").entries[0])[2] == ["Six."]


@FORMATS
@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        ({"question": "When?"}, {"answer": "At six.", "context": [DOCUMENT]}),
        ({"query": "When?"}, {"result": "At six.", "source_documents": [DOCUMENT | {"id": None, "type": "Document"}]}),
        ({"input": "When?"}, {"output": "At six.", "documents": [{"lc": 1, "id": ["Document"], "kwargs": DOCUMENT}]}),
    ],
)
def test_langsmith_nests_its_fields_and_has_documents_as_contexts(inputs, outputs, format):
    (record,) = read(
        {"inputs": inputs, "reference_outputs": {"answer": "Gold."}, "outputs": outputs}, format=format
    ).entries
    assert (said(record), record.contexts[0].document) == (("When?", "At six.", GATES[:1]), "gates.md")


def test_langchain_documents_are_read_from_their_repr():
    documents = [Document(text, metadata={"source": "gates.md"}) for text in PASSAGES]
    assert said(read(ROW | {"contexts": documents}, format="csv").entries[0])[2] == PASSAGES
