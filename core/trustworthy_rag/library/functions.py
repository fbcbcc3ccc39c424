"""The library's functions. Each may be called from several threads at once, and none writes to stdout."""

import logging
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from trustworthy_rag.audit.commits.tracing import with_commits
from trustworthy_rag.audit.decisions.log import Decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.exclusions import NOTHING
from trustworthy_rag.ingest.files import read_paths
from trustworthy_rag.ingest.git.repository import checkout_of
from trustworthy_rag.ingest.reading import Reading
from trustworthy_rag.library.callbacks import CustomEmbedder, CustomGenerator, Embed, Find, Write, custom_signals
from trustworthy_rag.library.results import AuditResult
from trustworthy_rag.pipeline.engine import Engine, usable_question
from trustworthy_rag.services import audits, commits, indexes, memos, policies, screening
from trustworthy_rag.services.decisions import from_file
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.services.profiles import BUILT_IN, find
from trustworthy_rag.services.screening import Passage, PassageT, ScreenResult, as_text
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings
from trustworthy_rag.text.decoding import well_formed
from trustworthy_rag.text.document import Document
from trustworthy_rag.verdict.profile import Profile
from trustworthy_rag.verdict.result import Result, judge

logger = logging.getLogger("trustworthy_rag")

AnyPath = str | os.PathLike[str]
Documents = AnyPath | Mapping[str, str]


def screen(
    question: str,
    passages: Sequence[PassageT],
    *,
    k: int | None = None,
    kb: str | None = None,
    decisions: AnyPath | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | AnyPath | None = None,
) -> ScreenResult[PassageT]:
    """Examines retrieved passages, the best first, before a generator reads them.

    With `k`, it stops once that many are kept. The rest still serve as the background against which a planted group
    stands out, so pass more than you need.

    `kb` names a stored knowledge base, whose last audit and decisions then apply. `decisions` is an exported file.
    """
    policy = _policy(kb, decisions)
    screened = screening.screen(question, passages, *_prepared(settings, profile, signals), k=k, policy=policy)
    for chunk in screened.chunks:
        if chunk.scored.partly_checked:
            logger.warning("Left out %r. %s", chunk.source, chunk.scored.partly_checked)
    return screened


def check(
    question: str,
    answer: str,
    passages: Sequence[Passage],
    *,
    model: str = "",
    kb: str | None = None,
    decisions: AnyPath | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | AnyPath | None = None,
) -> Result:
    """Scores an answer from any RAG system against the passages that it was given.

    `model` names what wrote it, for a profile that has a τ for each. `kb` and `decisions` are as for `screen`.
    """
    policy, (engine, profile) = _policy(kb, decisions), _prepared(settings, profile, signals)
    return screening.check(question, answer, passages, engine, profile, model=model, policy=policy)


def ask(
    question: str,
    kb: Documents,
    *,
    generator: Write | None = None,
    embedder: Embed | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | AnyPath | None = None,
) -> Result:
    """Answers from a knowledge base, and scores the answer.

    `kb` is a path, the name of a stored or a sample knowledge base, or texts by their ids. Files that could not be
    read are listed in the result's `notices`.
    """
    question = usable_question(as_text("The question", question))
    workspace = Workspace()
    engine, profile = _prepared(settings or Settings.load(), profile, signals, workspace)
    if generator is not None:
        engine.generator = CustomGenerator(generator)
    if embedder is not None:
        engine.embedder = CustomEmbedder(embedder)
    if isinstance(kb, str | os.PathLike):
        found = indexes.find(kb, engine, workspace)
    else:
        found = indexes.of_reading(_read(kb), engine, workspace)
    evidence = engine.ask(question, found, profile)
    notices = (*evidence.notices, *found.notes, *(f"Not read: {one}" for one in found.unread))
    return judge(replace(evidence, notices=notices), profile)


def audit_documents(
    documents: Documents,
    *,
    baseline: Documents | None = None,
    decisions: AnyPath | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | AnyPath | None = None,
) -> AuditResult:
    """Looks for planted passages and conflicts in a file, a folder, a ZIP, or texts by their ids.

    `baseline` is an approved earlier state: given like the documents, or as a string that names a revision of their
    git checkout. `decisions` is a file that the dashboard or the command has exported.
    """
    workspace = Workspace()
    engine, profile = _prepared(settings, profile, signals, workspace)
    decided = from_file(None if decisions is None else Path(decisions).expanduser())
    name = Path(documents).resolve().name if isinstance(documents, str | os.PathLike) else "Documents"
    paths = [Path(documents).expanduser()] if isinstance(documents, str | os.PathLike) else []
    with memos.remembering(name, engine, workspace):
        reading, earlier = _read(documents), None if baseline is None else _read_baseline(baseline, paths)
    audit = audits.audit_reading(name, reading, earlier, engine, workspace, decided)
    audit = with_commits(audit, paths, reading.documents, earlier.documents if earlier else (), {}, {})
    return AuditResult(Review(audit, profile, Decisions(decided)))


def _policy(kb: object, decisions: object) -> policies.Policy | None:
    if not isinstance(kb, str | None):
        raise InputError(f"kb is a {type(kb).__name__}: give the name of a stored knowledge base.")
    if not isinstance(decisions, str | os.PathLike | None):
        raise InputError(f"The decisions are a {type(decisions).__name__}: give the path of an exported file.")
    return policies.chosen(kb, None if decisions is None else Path(decisions).expanduser(), None)


def _prepared(
    settings: Settings | None,
    profile: Profile | AnyPath | None,
    signals: Mapping[str, Find] | None,
    workspace: Workspace | None = None,
) -> tuple[Engine, Profile]:
    """Given no workspace, it makes one only to look for a profile by name."""
    if not isinstance(settings, Settings | None):
        raise InputError(f"The settings are a {type(settings).__name__}: give Settings(...).")
    if not isinstance(profile, Profile | str | os.PathLike | None):
        raise InputError(f"The profile is a {type(profile).__name__}: give Profile(...), a stored name or a file.")
    # The caller's LLM_BASE_URL may be meant for their own code, and only `ask` has a use for it.
    settings = settings or Settings.load(llm_base_url=None, embedding_base_url=None)
    name = BUILT_IN if isinstance(profile, Profile) else os.fspath(profile or settings.profile)
    workspace = workspace or (Workspace() if name != BUILT_IN or Workspace.exists() else None)
    engine = new_engine(settings, workspace, custom_signals(signals))
    if isinstance(profile, Profile):
        return engine, profile
    return engine, find(name, settings.preset, workspace) if workspace else engine.preset.profile


def _read_baseline(baseline: object, paths: Sequence[Path]) -> Reading:
    if baseline and isinstance(baseline, str) and any(checkout_of(path.resolve()) for path in paths):
        return commits.read_baseline(baseline, paths, {}, NOTHING)
    return _read(baseline)


def _read(documents: object) -> Reading:
    if isinstance(documents, Mapping):
        texts = [(well_formed(str(id)), as_text(f"The document {id}", text)) for id, text in documents.items()]
        return Reading(tuple(Document(id, text, id) for id, text in texts))
    if not isinstance(documents, str | os.PathLike) or not str(documents):
        raise InputError('The documents are neither a path nor texts by their ids: give a path, or {"id": "text"}.')
    return read_paths([Path(documents).expanduser()])
