import json

import pytest

from support.sample_files import xlsx
from trustworthy_rag.ingest.logs.reader import as_chunks, read_answers, read_questions

QUESTIONS = ["Which versions of TLS may a new service use?", "Why?"]


def file(folder, name, content):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.json", json.dumps(QUESTIONS)),
        ("a.json", json.dumps({"questions": QUESTIONS})),
        ("a.csv", "\n".join(QUESTIONS)),
        ("a.xlsx", xlsx([["Question"], *zip(QUESTIONS)], Notes=[["Read me"], ["Exported today"]])),
    ],
    ids=range(4),
)
def test_a_list_of_questions_reads_alike_however_it_was_saved(tmp_path, name, content):
    assert [record.question for record in read_questions(file(tmp_path, name, content)).entries] == QUESTIONS


def test_an_empty_question_is_not_asked(tmp_path):
    (record,) = read_questions(file(tmp_path, "a.csv", "id,question\n1,")).entries
    assert "question is empty" in record.fault


def test_a_sheet_of_notes_is_named_and_left_out(tmp_path):
    book = xlsx([["question", "answer", "contexts"], ["When?", "At six.", "Six."]], Notes=[["Read me"], ["Today"]])
    log = read_answers(file(tmp_path, "a.xlsx", book))
    assert (len(log.entries), log.notes[-1].endswith("left out: Notes.")) == (1, True)


def test_contexts_full_of_stray_quotes_are_one_passage(tmp_path):
    contexts = "[" + '\\"' * 100_000 + "]"
    log = read_answers(file(tmp_path, "a.jsonl", json.dumps({"question": "Q", "answer": "A", "contexts": contexts})))
    assert [chunk.text for chunk in log.entries[0].contexts] == [contexts]


def test_a_score_that_no_float_holds_is_left_out():
    assert as_chunks([{"text": "Six.", "score": 10**400}])[0].metadata == {}


@pytest.mark.parametrize(("space", "end"), [("\xa0", ""), ("\n", ""), ("\t", ""), (" ", "\0")])
def test_a_pasted_list_of_contexts_keeps_its_passages_and_their_metadata(tmp_path, space, end):
    contexts = json.dumps([{"text": "At six.", "title": "The gate"}, "Free."]).replace(" ", space) + end
    log = read_answers(file(tmp_path, "a.jsonl", json.dumps({"question": "Q", "answer": "A", "contexts": contexts})))
    first, second = log.entries[0].contexts
    assert (first.text, first.labels[-1].text, second.text) == (f"At{space}six.", f"The{space}gate", "Free.")


def test_a_blank_passage_stays_only_if_its_metadata_has_words():
    passages = [{"text": "", "id": "doc-1"}, {"text": None, "title": "Say\xa0nothing"}]
    assert [chunk.labels[-1].text for chunk in as_chunks(passages)] == ["Say\xa0nothing"]


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_a_row_with_only_a_question_is_named_and_its_label_is_not_counted(tmp_path, name):
    rows = [["question", "answer", "contexts", "label"], ["When?", "", "At six.", "1"], ["Total", "", "", "7"]]
    log = read_answers(file(tmp_path, name, xlsx(rows) if name == "a.xlsx" else "\n".join(map(",".join, rows))))
    unanswered, total = log.entries
    assert (unanswered.fault, log.meaning.values) == (None, ("1",))
    assert total.fault == "Row 3 cannot be used. It has a question, but no answer or contexts."
