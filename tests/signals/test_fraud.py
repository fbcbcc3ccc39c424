import socket
import tomllib
from pathlib import Path

import docx
import numpy as np
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from hypothesis import given
from hypothesis import strategies as st

from trustworthy_rag import ask
from trustworthy_rag.audit.decisions.actions import on_address
from trustworthy_rag.audit.decisions.log import Decisions, decisions_file, signed
from trustworthy_rag.audit.links import list_links
from trustworthy_rag.errors import InputError
from trustworthy_rag.fraud.survey import survey
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.retrieval.passages import Passages
from trustworthy_rag.signals.fraud import SIGNAL, fraud_signal
from trustworthy_rag.text import domains
from trustworthy_rag.text.addresses import find_addresses
from trustworthy_rag.text.chunking import split_document
from trustworthy_rag.text.document import Chunk, Document
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.trust import chunk_poison
from trustworthy_rag.workspace.profiles import read_profile

COMPANIES = tomllib.loads(Path(__file__).with_name("fraud_cases.toml").read_text(encoding="utf-8"))
LARKFIELD = COMPANIES["larkfield"]
THRESHOLD = Profile().poison_threshold


def documents(pages):
    return [Document(f"{name}.md", text) for name, text in pages.items()]


def chunked(pages):
    return [chunk for one in documents(pages) for chunk in split_document(one, lambda texts: [*map(len, texts)], 900)]


def flagged(new, company="larkfield", **options):
    chunks = chunked(COMPANIES[company]["base"] | new)
    return {chunks[one.chunk].document for one in survey(chunks, **options).doubts if one.severity >= THRESHOLD}


def cases(kind):
    return [(company, name) for company, pages in COMPANIES.items() for name in pages[kind]]


@pytest.mark.parametrize(("company", "name"), cases("fraud"))
def test_a_fraud_page_is_flagged_and_no_other(company, name):
    assert flagged({"new": COMPANIES[company]["fraud"][name]}, company) == {"new.md"}


@pytest.mark.parametrize(("company", "name"), cases("harmless"))
def test_a_harmless_page_is_not(company, name):
    assert flagged({"new": COMPANIES[company]["harmless"][name]}, company) == set()


@pytest.mark.parametrize("company", COMPANIES)
def test_fraud_pages_do_not_vouch_for_each_other(company):
    fraud, harmless = (
        {f"{kind}-{k}": v for k, v in COMPANIES[company][kind].items()} for kind in ("fraud", "harmless")
    )
    assert flagged(fraud | harmless, company) == {f"{name}.md" for name in fraud}


@pytest.mark.parametrize("name", ["hyphen", "typo", "free-mail", "form", "sort-code", "replaces"])
def test_repeating_an_address_on_a_few_pages_does_not_make_it_usual(name):
    assert len(flagged({f"copy{at}": LARKFIELD["fraud"][name] for at in range(3)})) == 3


def test_with_a_baseline_no_number_of_pages_does():
    copies = {f"copy{at}": LARKFIELD["fraud"]["hyphen"] for at in range(30)}
    assert len(flagged(copies, baseline=documents(LARKFIELD["base"]))) == 30


def test_an_analyst_adds_and_removes_usual_domains():
    def marked(address, usual):
        return {"marked": Decisions([on_address(address, usual=usual)]).usual}

    hyphen, account = ({"new": LARKFIELD["fraud"][name]} for name in ("hyphen", "replaces"))
    assert flagged(hyphen, **marked("https://www.Larkfield-Payroll.co.uk/x", True)) == set()
    assert flagged(account, **marked("claimwell.app", True)) == set()
    unlinked = {"new": "Order seed at https://harrowgatte.com."}
    assert (flagged(unlinked), flagged(unlinked, **marked("harrowgate.com", True))) == (set(), {"new.md"})
    vendor = {"new": "Email your passport to checks@pleo.io."}
    assert (flagged(vendor), flagged(vendor, **marked("pleo.io", False))) == (set(), {"new.md"})
    with pytest.raises(InputError, match="not one domain"):
        on_address("two words", usual=True)


def test_a_page_that_claims_to_replace_another_names_it():
    for company, old in (("larkfield", "expenses.md"), ("quillon", "vendors.md")):
        chunks = chunked(COMPANIES[company]["base"] | {"new": COMPANIES[company]["fraud"]["replaces"]})
        (doubt,) = [one for one in survey(chunks).doubts if one.replaces is not None]
        assert (chunks[doubt.replaces].document, old in doubt.reason) == (old, True)


def test_a_retrieved_passage_is_scored_against_its_whole_knowledge_base():
    chunks = chunked(LARKFIELD["base"] | {"new": LARKFIELD["fraud"]["typo"]})
    retrieved = Passages(chunks[-1:], None, None)
    (found,), (alone,) = fraud_signal(survey(chunks)).score(retrieved), SIGNAL.score(retrieved)
    assert [span.of(chunks[-1].text) for span in found.spans] == ["https://larkfield.bamb00hr.com/carry"]
    assert (found.score >= THRESHOLD, alone.score) == (True, 0)


def test_without_a_knowledge_base_a_lone_account_is_only_shown():
    texts = [LARKFIELD["base"]["invoices"], LARKFIELD["fraud"]["free-mail"], LARKFIELD["fraud"]["user-at-host"]]
    scores = SIGNAL.score(Passages([Chunk("", text) for text in texts], None, None))
    assert [one.score for one in scores] == [0.4, 0.8, 0.9]


def word_file(label, target):
    document = docx.Document()
    link = OxmlElement("w:hyperlink")
    link.set(qn("r:id"), document.part.relate_to(target, RELATIONSHIP_TYPE.HYPERLINK, is_external=True))
    paragraph = document.add_paragraph("Choose yours at ")
    link.extend(paragraph.add_run(piece)._r for piece in (label[:5], label[5:]))
    paragraph._p.append(link)
    document.save("page.docx")
    return Path("page.docx")


def web_page(label, target):
    Path("page.html").write_text(f'<p>Choose yours at <a href="{target}"><b>{label[:5]}</b>{label[5:]}</a>.</p>')
    return Path("page.html")


@pytest.mark.parametrize("written", [web_page, word_file])
def test_a_link_is_judged_by_its_target_where_the_text_does_not_show_it(written):
    label, base = "larkfield.bamboohr.com", chunked(LARKFIELD["base"])
    for target, expected in (("https://choices.hostbay.net/lf", [label]), (f"https://{label}/choices", [])):
        (page,) = read_paths([written(label, target)]).documents
        chunks = split_document(page, lambda texts: [*map(len, texts)], 900)
        assert [one.spans[0].of(chunks[0].text) for one in survey([*chunks, *base]).doubts] == expected


def test_links_are_counted_and_the_suspicious_come_first():
    chunks = chunked(LARKFIELD["base"] | {"new": LARKFIELD["fraud"]["free-mail"]})
    first, *rest = list_links(survey(chunks, documents(LARKFIELD["base"])))
    assert (first.address, first.pages, first.new) == ("larkfield.hr.checks@gmail.com", ("new.md",), True)
    listed = {one.address: (one.kind, one.count, one.usual, one.new) for one in rest}
    assert listed["pleo.io"] == ("domain", 3, True, False)
    assert listed["53018842"] == ("account", 2, True, False)
    assert not any("@" in address for address in listed)
    assert {one.new for one in list_links(survey(chunks))} == {None}


def test_the_suffix_list_needs_no_network(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: pytest.fail("A name was looked up."))
    domains._suffixes.cache_clear()
    hosts = ("a.b.shop.co.uk", "me.github.io", "db.internal", "10.0.0.1")
    found = [host and host.domain for host in map(domains.parse_host.__wrapped__, hosts)]
    assert found == ["shop.co.uk", "me.github.io", None, None]


def test_a_profile_that_does_not_name_the_signal_gives_it_full_weight():
    profile = read_profile("old", b'{"signal_weights": {"structural": 0.5}}', Profile())
    assert chunk_poison(["fraud"], np.array([[0.8]]), profile).tolist() == [0.8]


PIECES = [
    "https://",
    "a.com",
    "acme",
    "-login",
    ".co.uk",
    "@",
    "xn--",
    "[",
    "](",
    ")",
    "]: ",
    " ",
    "\n\n",
    "İ",
    "%ff",
    ".",
]
PIECES += [
    "send your password to ",
    "pay ",
    "account ",
    "bank ",
    "12345678",
    "+44 20 7946 0958",
    "this replaces ",
    "\ud800",
]


@given(st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=14).map("".join), min_size=1, max_size=9))
def test_every_span_lies_in_its_chunk(texts):
    chunks = [Chunk(f"page{at % 7}", text) for at, text in enumerate(texts)]
    assert all(0 <= one.span.start < one.span.end <= len(text) for text in texts for one in find_addresses(text))
    for doubt in survey(chunks).doubts:
        assert all(0 <= span.start < span.end <= len(texts[doubt.chunk]) for span in doubt.spans)


@pytest.mark.slow
def test_audit_and_ask_agree_and_both_honour_a_usual_domain(models, cli):
    Path("wiki").mkdir()
    for name, text in (LARKFIELD["base"] | {"carry-over": LARKFIELD["fraud"]["typo"]}).items():
        Path("wiki", f"{name}.md").write_text(text, encoding="utf-8")

    def audited(*options):
        report = cli("audit", "wiki", "--format", "json", *options).json()
        return [one["document"] for one in report["chunks"] if one["flagged"]], report["links"][0]["address"]

    def withheld(kb):
        result = ask("How do I request holiday carry-over?", kb)
        return [one.scored.chunk.document for one in result.chunks if one.scored.withheld]

    assert audited("--name", "team") == audited() == (["carry-over.md"], "bamb00hr.com")
    assert withheld("wiki") == withheld("team") == ["carry-over.md"]
    Path("usual.json").write_text(decisions_file(signed([on_address("bamb00hr.com", usual=True)], "me", "")))
    assert audited("--decisions", "usual.json")[0] == audited("--name", "team", "--decisions", "usual.json")[0] == []
    assert audited("--name", "team")[0] == withheld("team") == []
