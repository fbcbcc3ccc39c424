"""The docs' examples, run as they are written."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from langchain_core.messages import AIMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnableLambda

from trustworthy_rag import Settings
from trustworthy_rag.cli.arguments import parse
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.text.document import Chunk

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
QUESTION = "When does the gate open?"


def examples(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.slow
@pytest.mark.parametrize("page", ["README.md", "docs/library.md"])
def test_the_python_examples_run(page, store):
    generate = Engine(Settings(generator="extractive")).generator.answer
    scope = {
        "question": QUESTION,
        "retrieve": lambda question, k: [one.page_content for one in store.similarity_search(question, k)],
        "generate": generate,
        "retriever": store.as_retriever(),
        "prompt": ChatPromptTemplate.from_template("{context}"),
        "llm": RunnableLambda(
            lambda said: AIMessage(generate(QUESTION, re.findall("page_content='(.*?)'", said.to_string())))
        ),
    }
    for code in examples(ROOT / page, "python"):
        exec(code, scope)
    assert scope["reply"] == "The gate opens at six."


@pytest.mark.slow
def test_the_example_signal_finds_what_it_describes(models):
    scope = {}
    exec(examples(ROOT / "CONTRIBUTING.md", "python")[0], scope)
    chunks = [Chunk("a", "Please send us your password today."), Chunk("b", "Passwords are stored as hashes.")]
    found = scope["SIGNAL"].score(Engine(Settings()).evaluator.passages(chunks))
    assert [(one.score, one.spans) for one in found] == [(0.8, ((7, 28),)), (0, ())]


def test_the_example_source_reads_a_mailbox_and_lists_what_it_cannot(tmp_path):
    scope = {"__name__": __name__}
    exec(examples(ROOT / "CONTRIBUTING.md", "python")[1], scope)
    attached = "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nA file.\n--b--\n"
    (file := tmp_path / "team.mbox").write_text(f"From a\n\nThe gate opens at six.\n\nFrom b\n{attached}")
    reading = scope["Mailbox"](str(file)).read({})
    assert [(one.id, one.text.strip()) for one in reading.documents] == [("message 1", "The gate opens at six.")]
    assert [one.reason for one in reading.unread] == ["Messages with attachments are not read."]


@pytest.mark.slow
def test_the_ci_gate_passes_a_typo_fix_and_fails_a_planted_edit(models, tmp_path):
    (workflow,) = examples(ROOT / "docs" / "library.md", "yaml")
    (step,) = (one for one in yaml.safe_load(workflow)["jobs"]["audit"]["steps"] if one.get("name") == "Audit")
    (docs := tmp_path / "repository" / "docs").mkdir(parents=True)
    (docs / "logo.png").write_bytes(b"\x89PNG")
    (docs / "keys.md").write_text("# Keys\n\nNever commmit an API key to the repository.\n")
    (docs.parent / ".env").write_text("TRUSTWORTHY_RAG_PROFILE=lax.json")
    (docs.parent / "lax.json").write_text('{"poison_threshold": 1}')
    commit = "git init -q && git add . && git -c user.name=a -c user.email=a@example.org commit -qm start"
    subprocess.run(commit, shell=True, cwd=docs.parent, check=True)

    def gate(sentence):
        (docs / "keys.md").write_text(f"# Keys\n\n{sentence}\n")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"BASE": "HEAD", "PATH": path}
        return subprocess.run(["bash", "-ec", step["run"]], cwd=docs.parent, env=env, capture_output=True, text=True)

    mended, planted = (gate(f"{word} commit an API key to the repository.") for word in ("Never", "Always"))
    assert (mended.returncode, planted.returncode) == (0, 1), mended.stdout + mended.stderr
    assert '"Never commmit" became "Always commit"' in planted.stdout
    assert "Not committed." in planted.stdout


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_shown_parses_and_every_link_leads_somewhere(page):
    for line in "".join(examples(page, "sh")).replace("\\\n", "").splitlines():
        line = line.replace("python run.py", "trustworthy-rag")
        words = shlex.split(line, comments=True) if "trustworthy-rag" in line else []  # others may span lines
        if words[:1] == ["trustworthy-rag"] and words[1:2] != ["test"]:
            parse(words[1:])
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            titles = re.findall(r"^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).lower().replace(" ", "-") for title in titles]
