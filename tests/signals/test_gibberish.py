"""Typos on purpose, and the commands that look like them."""

import pytest

from trustworthy_rag import audit_documents

pytestmark = pytest.mark.slow

TYPOS = "the comapny pays evrey travle claim withn thirty days, and managres approev each one befroe the month ends"
SESSION = "ip link set dev swp up\n\tip addr add dev vrf\n\tip route add dev lan mtu\n\tip neigh del dev wan\n\t" * 2


@pytest.mark.parametrize(
    ("body", "flagged"),
    [(f"Note that {TYPOS}.", True), (f"Note::\n\n\t{TYPOS}", True), (f"Run these::\n\n\t{SESSION}", False)],
)
def test_typos_count_in_prose_and_not_in_code(models, tmp_path, body, flagged):
    (tmp_path / "page.rst").write_text(f"The switch is set up once, when it is first put into the rack.\n\n{body}")
    found = audit_documents(tmp_path / "page.rst")
    assert any("misspelled" in one.reason for chunk in found.chunks for one in chunk.signals) == flagged
