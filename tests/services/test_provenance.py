import json
from dataclasses import replace

import pytest

from support.made_up import claim, evidence, scored
from trustworthy_rag import Profile
from trustworthy_rag.audit.decisions.log import Decision, signed
from trustworthy_rag.evidence.answers import Provenance
from trustworthy_rag.reports.answers import answers_report
from trustworthy_rag.reports.provenance import file_stem
from trustworthy_rag.services import provenance
from trustworthy_rag.verdict.result import judge
from trustworthy_rag.workspace.workspace import Workspace

ANSWER = evidence([scored()], [claim((0, 1, 0))])


def test_a_decision_and_its_undoing_each_change_the_base():
    workspace = Workspace()
    bases = workspace.bases
    base, made = bases.open("wiki").id, signed([Decision("quarantine", "a digest")], "analyst", "")
    for change in (lambda: bases.decide(base, made), lambda: bases.undo(base, made[0].batch)):
        asked = replace(ANSWER, provenance=provenance.of_now(base, workspace))
        assert provenance.checked(asked, workspace).provenance.changed is False
        change()
        assert provenance.checked(asked, workspace).provenance.changed is True


def test_a_repeated_answer_is_stored_once_and_another_is_not_lost():
    runs = Workspace().runs
    first, again = (replace(ANSWER, provenance=Provenance("s", asked_at=when)) for when in ("2026-01", "2026-02"))
    ids = [runs.add_question("s", None, one) for one in (first, again, replace(again, answer="At ten."))]
    assert (ids, runs.count_questions()) == (["1", "1", "2"], 2)


def test_an_answer_stored_without_provenance_names_its_base_and_claims_no_more():
    runs = Workspace().runs
    stored = runs.question(runs.add_question("<b>wiki", None, ANSWER)).evidence
    results = [judge(provenance.checked(stored, Workspace()), Profile())]
    (fields,) = json.loads(answers_report("json", results))["results"]
    assert (fields["knowledge_base"], fields["asked_at"], fields["knowledge_base_changed"]) == ("<b>wiki", None, None)
    assert "Knowledge base: &lt;b&gt;wiki. Asked at a time that was not recorded." in answers_report("html", results)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("Team wiki", "team-wiki-"),
        ('../"a"\r\n\u202eb', "a-b-"),
        ("Käsikirja", "käsikirja-"),
        ("***", ""),
        ("x" * 300, "x" * 50 + "-"),
    ],
)
def test_a_file_name_keeps_only_letters_and_digits(name, start):
    assert file_stem(name, "run-1", "2026-03-01T10:00:00+00:00") == f"{start}run-1-2026-03-01"
