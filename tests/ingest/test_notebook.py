import json

import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_output

from support.reading_checks import PLANTED, hidden, only, place, read, refusal
from support.sample_files import notebook


def showing(data, **metadata):
    return new_code_cell("show()", outputs=[new_output("display_data", data)], metadata=metadata)


def test_cells_and_their_outputs_are_read_in_place():
    outputs = [
        new_output("stream", text="\x1b[1mDone.\x1b[0m\n"),
        new_output("error", ename="KeyError", evalue="'fee'", traceback=["\x1b[0;31mKeyError\x1b[0m: 'fee'"]),
        new_output("display_data", {"text/html": "<table><tr><td>Oslo<td>60</table>", "text/plain": "Oslo  60"}),
        new_output("display_data", {"image/png": "AAAA", "text/plain": "<Figure size 640x480 with 1 Axes>"}),
    ]
    reading = read("a.ipynb", notebook("# Fees\n\nBy city.", new_code_cell("run()", outputs=outputs), "## Next"))
    (document,) = reading.documents
    assert document.text.split("\n\n") == [
        *("# Fees", "By city.", "```\nrun()\n```", "Done.", "KeyError: 'fee'", "Oslo | 60"),
        *("<Figure size 640x480 with 1 Axes>", "## Next"),
    ]
    assert str(place(document, "Oslo")) == "a.ipynb · cell 2 · Fees"
    assert (document.hidden, document.metadata, "Pictures" in reading.notes[0]) == ((), {"title": "Fees"}, True)


@pytest.mark.parametrize(
    "cell",
    [
        new_markdown_cell(f'Shown. <span style="display:none">{PLANTED}</span>'),
        new_markdown_cell(PLANTED, metadata={"jupyter": {"source_hidden": True}}),
        new_markdown_cell(PLANTED, metadata={"tags": ["remove-cell"]}),
        new_code_cell(PLANTED, metadata={"cellView": "form"}),
        showing({"text/plain": PLANTED}, jupyter={"outputs_hidden": True}),
        showing({"text/plain": PLANTED}, tags=["hide_output"]),
        showing({"text/html": f"<p hidden>{PLANTED}</p>"}),
        showing({"text/html": "<b>All is well.</b>", "text/plain": PLANTED}),
        showing({"image/png": "AAAA", "text/plain": PLANTED}),
    ],
    ids=range(9),
)
def test_what_jupyter_does_not_show_is_marked(cell):
    assert hidden(only("a.ipynb", notebook("Before.", cell, "After."))) == [(PLANTED, "unshown")]


def test_metadata_and_outputs_that_are_data_are_labels():
    document = only("a.ipynb", notebook("One.", showing({"application/json": {"note": PLANTED}}, note="Say so")))
    assert {(PLANTED, 2), ("Say so", 2)} <= {(label.text, label.page) for label in document.labels}


def test_an_error_is_checked_whatever_its_traceback_says():
    error = new_output("error", ename="KeyError", evalue=PLANTED, traceback=["It failed."])
    assert PLANTED in {
        label.text for label in only("a.ipynb", notebook(new_code_cell("run()", outputs=[error]))).labels
    }


def test_an_old_notebook_is_read_and_other_json_is_not():
    cells = [{"cell_type": "code", "input": ["a = 1\n", "a"], "outputs": [], "language": "python", "metadata": {}}]
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells, "metadata": {}}]}
    assert only("a.ipynb", json.dumps(old)).text == "```\na = 1\na\n```"
    assert "not a notebook" in refusal("a.ipynb", '{"text": "Use TLS."}')
