from pathlib import Path

import pytest

from trustworthy_rag.workspace.workspace import Workspace

pytestmark = pytest.mark.slow


def test_a_nightly_audit_prunes_by_the_setting_and_an_unchanged_folder_keeps_its_revision(cli, models, monkeypatch):
    monkeypatch.setenv("TRUSTWORTHY_RAG_KEEP_AUDITS", "2")
    Path("gate.md").write_text("The gate opens at six.")
    assert [cli("audit", "gate.md", "--name", "wiki").status for _ in range(3)] == [0] * 3
    workspace = Workspace()
    runs = [run for run in workspace.runs.all() if run.base]
    assert [(run.pruned, run.revision) for run in runs] == [(False, 1), (False, 1), (True, 1)]
    assert len(workspace.summaries.counts(runs[0].base, 9)) == 3
    for run in runs[:2]:
        workspace.runs.delete(run.id)
    refused = cli("calibrate", "--run", "wiki")
    assert (refused.status, "Only the summary of this audit is kept" in refused.err) == (2, True)
    assert cli("audit", "--name", "wiki").status == 0
