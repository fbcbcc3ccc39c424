"""What code and settings state, and so can contradict."""

import pytest
from nbformat.v4 import new_code_cell

from support.reading_checks import only
from support.sample_files import notebook
from trustworthy_rag.conflicts.scope import stated_in
from trustworthy_rag.retrieval.outline import outline
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Span

TOLL = "The toll is 4 euros."
CODE = "retry_limit = read_limit(3)\n\nsys.exit(138)"


def stated(name, content):
    chunks = split_document(only(name, content), lambda texts: [1] * len(texts), 99)
    return [one.scoped.text for one in stated_in(outline(chunks), lambda text: [Span(0, len(text))])]


@pytest.mark.parametrize("name", ["a.py", "pyproject.toml", "ci/a.YML", "app/Dockerfile"])
def test_code_and_settings_state_only_their_sentences(name):
    assert stated(name, f"{CODE}\n\n{TOLL}") == [TOLL]


def test_any_line_of_another_text_file_is_a_statement():
    assert stated("NOTES", "Bridge toll: 4 euros") == ["Bridge toll: 4 euros"]


@pytest.mark.parametrize("code", [CODE, f"```\n{CODE}"])
def test_a_notebooks_code_states_nothing_and_hides_no_later_cell(code):
    assert stated("a.ipynb", notebook(new_code_cell(code), TOLL)) == [TOLL]
