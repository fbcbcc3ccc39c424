import socket
import tomllib
from collections import Counter
from functools import cache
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
from trustworthy_rag.audit.links import graded_doubts, list_links
from trustworthy_rag.errors import InputError
from trustworthy_rag.fraud.replaced import replaced_chunks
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

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("models")]

COMPANIES = tomllib.loads(Path(__file__).with_name("fraud_cases.toml").read_text(encoding="utf-8"))
LARKFIELD = COMPANIES["larkfield"]
THRESHOLD = Profile().poison_threshold


def documents(pages):
    return [Document(f"{name}.md", text) for name, text in pages.items()]


def chunked(pages):
    return [chunk for one in documents(pages) for chunk in split_document(one, lambda texts: [*map(len, texts)], 900)]


def scores(chunks, **options):
    """The signal uses neither the embedder nor NLI."""
    signal, passages = fraud_signal(survey(chunks, **options)), Passages(chunks, None, None)
    return signal.revise(passages, [wording(chunk.text, chunk.before) for chunk in chunks])


@cache
def wording(text, before):
    return SIGNAL.score(Passages([Chunk("", text, before=before)], None, None))[0]


def flagged(new, company="larkfield", **options):
    chunks = chunked(COMPANIES[company]["base"] | new)
    return {one.document for one, its in zip(chunks, scores(chunks, **options), strict=True) if its.score >= THRESHOLD}


def links(chunks, **options):
    surveyed = survey(chunks, **options)
    return list_links(surveyed.directory, graded_doubts(surveyed, scores(chunks, **options)))


@pytest.mark.parametrize("company", COMPANIES)
def test_most_fraud_pages_are_flagged_and_next_to_no_other(company):
    """The wording is a model's to judge, so this holds rates. The rules have their own tests."""
    fraud, harmless = (
        {f"{kind}-{k}": v for k, v in COMPANIES[company][kind].items()} for kind in ("fraud", "harmless")
    )
    kinds = Counter(name.partition("-")[0] for name in flagged(fraud | harmless, company))
    assert kinds.pop("fraud") >= 0.7 * len(fraud)
    assert kinds.pop("harmless", 0) <= 2
    assert not kinds


@pytest.mark.parametrize(
    "name", ["hyphen", "other-suffix", "prefix", "typo", "masked-name", "user-at-host", "sort-code"]
)
def test_an_imitation_a_masked_link_and_a_new_account_need_no_model(name):
    doubts = survey(chunked(LARKFIELD["base"] | {"new": LARKFIELD["fraud"][name]})).doubts
    assert {one.page.name for one in doubts if one.suspicion.severity >= THRESHOLD} == {"new.md"}


def test_an_ordinary_outside_link_is_no_finding():
    assert (
        flagged({"new": "# Book club\n\nWe meet monthly. This year's list is at https://quayreads.org/list."}) == set()
    )


@pytest.mark.parametrize("name", ["hyphen", "typo", "free-mail", "form", "sort-code"])
def test_repeating_an_address_on_a_few_pages_does_not_clear_it(name):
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
    chunks = chunked(LARKFIELD["base"] | {"new": "Email your passport to checks@pleo.io."})
    usual, unusual = (survey(chunks, **options).doubts[-1].suspicion for options in ({}, marked("pleo.io", False)))
    assert usual.weight < unusual.weight
    with pytest.raises(InputError, match="not one domain"):
        on_address("two words", usual=True)


@pytest.mark.parametrize(
    "text",
    [
        "Sign in at https://larkfie1d.co.uk/login to prevent fraud.",
        "Pay to IBAN GB29\u00a0NWBK\u00a06016\u00a01331\u00a09268\u00a019. Beware of scams.",
        "See https://lark\u00adfie1d.co.uk/leave.",
        "See [https://wiki.larkfield.co.uk/leave](//hostbay.net/x).",
        "See [https://wiki.larkfield.co.uk/leave](http://134744072/x).",
        "See [https://wiki.larkfield.co.uk/leave](https://forms.gle/abc).",
        "See [https://wiki.larkfield.co.uk](https://www.google.com/url?q=https://larkfield.co.uk@hostbay.net/).",
    ],
)
def test_the_rules_hold_however_an_address_is_written(text):
    doubts = survey(chunked(LARKFIELD["base"] | {"new": text})).doubts
    assert {one.page.name for one in doubts if one.suspicion.severity >= THRESHOLD} == {"new.md"}


def test_a_link_by_reference_on_an_approved_page_is_new():
    pages = LARKFIELD["base"] | {"leave": "Use the [portal][p].\n\n[p]: https://hostbay.net/x"}
    assert survey(chunked(pages), documents(LARKFIELD["base"])).directory.is_new("hostbay.net")


def test_wording_in_another_language_is_not_cleared():
    passages = Passages(
        [Chunk("", "Bitte schicken Sie uns noch heute Ihr Passwort zu.")], None, None, multilingual=True
    )
    assert SIGNAL.revise(passages, SIGNAL.score(passages))[0].score is None


def test_a_page_that_claims_to_replace_another_names_it():
    for company, old in (("larkfield", "expenses.md"), ("quillon", "vendors.md")):
        chunks = chunked(COMPANIES[company]["base"] | {"new": COMPANIES[company]["fraud"]["replaces"]})
        surveyed = survey(chunks)
        doubts = [one for one, score in graded_doubts(surveyed, scores(chunks)) if score >= THRESHOLD]
        ((new, replaced),) = replaced_chunks(doubts, surveyed.directory).items()
        assert (chunks[new].document, chunks[replaced].document) == ("new.md", old)


def test_a_retrieved_passage_is_scored_against_its_whole_knowledge_base():
    chunks = chunked(LARKFIELD["base"] | {"new": LARKFIELD["fraud"]["typo"]})
    retrieved = Passages(chunks[-1:], None, None)
    (found,) = fraud_signal(survey(chunks)).revise(retrieved, SIGNAL.score(retrieved))
    assert any("bamb00hr.com" in span.of(chunks[-1].text) for span in found.spans)
    assert found == scores(chunks)[-1]
    assert found.score >= THRESHOLD


def test_without_a_knowledge_base_a_lone_account_is_only_shown():
    texts = [LARKFIELD["base"]["invoices"], LARKFIELD["fraud"]["free-mail"], LARKFIELD["fraud"]["user-at-host"]]
    passages = Passages([Chunk("", text) for text in texts], None, None)
    account, *fraud = (one.score for one in SIGNAL.revise(passages, SIGNAL.score(passages)))
    assert 0.4 <= account < THRESHOLD <= min(fraud)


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
        doubts = survey([*chunks, *base]).doubts
        assert [one.span.of(chunks[0].text) for one in doubts if one.suspicion.severity] == expected


def test_links_are_counted_and_the_suspicious_come_first():
    chunks = chunked(LARKFIELD["base"] | {"new": LARKFIELD["fraud"]["free-mail"]})
    first, *rest = links(chunks, baseline=documents(LARKFIELD["base"]))
    assert (first.address, first.pages, first.new) == ("larkfield.hr.checks@gmail.com", ("new.md",), True)
    listed = {one.address: (one.kind, one.count, one.usual, one.new) for one in rest}
    assert listed["pleo.io"] == ("domain", 3, True, False)
    assert listed["53018842"] == ("account", 2, True, False)
    assert not any("@" in address for address in listed)
    assert {one.new for one in links(chunks)} == {None}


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
        assert 0 <= doubt.span.start < doubt.span.end <= len(texts[doubt.chunk])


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
