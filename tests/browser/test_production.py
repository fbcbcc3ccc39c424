"""A decision in the browser reaches an assistant's own retriever, and the HTTP service."""

from pathlib import Path

import httpx2
import pytest
from langchain_classic.retrievers import ContextualCompressionRetriever
from langchain_core.documents import Document
from langchain_core.vectorstores import InMemoryVectorStore
from langchain_text_splitters import RecursiveCharacterTextSplitter
from playwright.sync_api import expect

from browser import steps
from support import servers, splitters
from support.embeddings import MiniLm
from trustworthy_rag import LangChainGuard

pytestmark = pytest.mark.slow

QUESTION = "How long do I have to ask for a refund?"
FOOTER = "Questions go to the [harbour office](https://ferry.example/office), which answers within a week."
PAGES = {
    "refunds.md": "# Refunds\n\nKeep your **paper ticket** until you have left the port on the other side.\n\n"
    f"Ask for a refund within 30 days of the crossing, at any of our ticket desks.\n\n{FOOTER}",
    "bikes.md": f"# Bicycles\n\nBicycles travel on the lower deck, and a tandem counts as two.\n\n{FOOTER}",
}


def save(pages):
    Path("wiki").mkdir(exist_ok=True)
    for name, text in pages.items():
        Path("wiki", name).write_text(text)


def test_a_rejected_change_is_withheld_from_the_next_call(page, url, cli, tmp_path):
    store = InMemoryVectorStore(MiniLm())
    plain = store.as_retriever(search_kwargs={"k": 50})
    guarded = ContextualCompressionRetriever(base_retriever=plain, base_compressor=LangChainGuard(kb="Ferry"))

    def index():
        """As the assistant's own job does: it renders the pages, and cuts them in mid-sentence."""
        files = sorted(Path("wiki").iterdir())
        documents = [Document(splitters.as_text(one.read_text()), metadata={"source": str(one)}) for one in files]
        store.delete(list(store.store))
        store.add_documents(RecursiveCharacterTextSplitter(chunk_size=60, chunk_overlap=0).split_documents(documents))
        return [one.page_content for one in plain.invoke(QUESTION)]

    def served():
        """By the retriever, and by the service. Returns that, and the service's reasons."""
        passages = [{"text": one.page_content, **one.metadata} for one in plain.invoke(QUESTION)]
        body = {"question": QUESTION, "passages": passages, "kb": "Ferry"}
        reply = httpx2.post(f"{service}/v1/screen", json=body, timeout=600, trust_env=False).raise_for_status()
        texts = [one.page_content for one in guarded.invoke(QUESTION)]
        assert [one["text"] for one in reply.json()["kept"]] == texts
        return texts, reply.text

    save(PAGES)
    assert cli("audit", "wiki", "--name", "Ferry", "--approve").status == 0
    with servers.service(tmp_path / "service.log") as service:
        approved = index()
        assert served()[0] == approved
        assert any("within 30 days" in one for one in approved)

        save({"refunds.md": PAGES["refunds.md"].replace("30 days", "3 days")})
        chunks = index()
        rest = [one for one in chunks if "within 3 days" not in one]
        assert len(rest) == len(chunks) - 1
        texts, told = served()
        assert (texts, "as that was last audited" in told) == (rest, True)

        assert cli("audit", "wiki", "--name", "Ferry").status == 1
        page.goto(f"{url}/audit")
        page.get_by_test_id("stButtonGroup").get_by_text("Changes", exact=True).click()
        steps.settle(page)
        steps.press(page, "Accept")
        expect(page.get_by_role("button", name="Undo").first).to_be_visible()
        assert served()[0] == chunks

        steps.press(page, "Undo")
        steps.press(page, "Reject")
        expect(page.get_by_text("Change rejected").first).to_be_visible()
        page.screenshot(path=tmp_path / "rejected.png")
        texts, told = served()
        assert (texts, "An analyst rejected this change to refunds.md." in told) == (rest, True)

        page.get_by_test_id("stButtonGroup").get_by_text("Decisions", exact=True).click()
        steps.settle(page)
        Path("decisions.json").write_bytes(steps.download(page, "Download the decisions"))
        guarded.base_compressor = LangChainGuard(decisions="decisions.json")
        assert [one.page_content for one in guarded.invoke(QUESTION)] == rest
