"""The library's functions. Each may be called from several threads at once, and none writes to stdout."""

import logging
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from trustworthy_rag import auditing, catalogue
from trustworthy_rag.audit.decisions import Decisions, read_decisions
from trustworthy_rag.audit.review import Review
from trustworthy_rag.documents.decoding import well_formed
from trustworthy_rag.documents.document import Chunk, Document
from trustworthy_rag.documents.limits import read_file
from trustworthy_rag.documents.reading import Reading, read_paths
from trustworthy_rag.documents.records import as_chunks
from trustworthy_rag.engine import Engine, usable_question
from trustworthy_rag.errors import InputError, ModelError
from trustworthy_rag.evaluating import written_by
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.evaluation.result import Result, judge, judge_chunks
from trustworthy_rag.library.own import Embed, Find, OwnEmbedder, OwnGenerator, Write, own_signals
from trustworthy_rag.library.results import AuditResult, ScreenResult
from trustworthy_rag.samples import DEFAULT_SAMPLE
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.profiles import BUILT_IN
from trustworthy_rag.workspace.workspace import Workspace

logger = logging.getLogger("trustworthy_rag")

AnyPath = str | os.PathLike[str]
Documents = AnyPath | Mapping[str, str]


def screen(
    question: str,
    passages: Sequence[str],
    *,
    k: int | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | None = None,
) -> ScreenResult:
    """Examines retrieved passages, the best first, before a generator reads them.

    With `k`, it stops once that many are kept. The rest still serve as the background against which a planted group
    stands out, so pass more than you need.
    """
    if k is not None and (not isinstance(k, int) or k < 1):
        raise InputError(f"k is {k!r}: give a whole number above 0, or leave it out.")
    chunks = [Chunk(f"passage {at}", _text(f"Passage {at}", one)) for at, one in enumerate(_listed(passages), 1)]
    engine, profile = _prepared(settings, profile, signals)
    screening = engine.screen(_text("The question", question), chunks, k or len(chunks), profile)
    if screening.fault:
        raise ModelError(screening.fault)
    result = ScreenResult(judge_chunks(screening.chunks, profile))
    for chunk in result.chunks:
        if chunk.scored.partly_checked:
            logger.warning("Left out %s. %s", chunk.source, chunk.scored.partly_checked)
    return result


def check(
    question: str,
    answer: str,
    contexts: Sequence[str],
    *,
    model: str = "",
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | None = None,
) -> Result:
    """Scores an answer from any RAG system against the passages that it was given.

    `model` names what wrote it, for a profile that has a τ for each.
    """
    engine, profile = _prepared(settings, profile, signals)
    evidence = engine.check(_text("The question", question), _text("The answer", answer), as_chunks(_listed(contexts)))
    return judge(written_by(model, evidence), profile)


def ask(
    question: str,
    kb: Documents = DEFAULT_SAMPLE,
    *,
    generator: Write | None = None,
    embedder: Embed | None = None,
    signals: Mapping[str, Find] | None = None,
    settings: Settings | None = None,
    profile: Profile | None = None,
) -> Result:
    """Answers from a knowledge base, and scores the answer.

    `kb` is a path, the name of a stored or a sample knowledge base, or texts by their ids. Files that could not be
    read are listed in the result's `notices`.
    """
    question = usable_question(_text("The question", question))
    engine, profile = _prepared(settings, profile, signals)
    if generator is not None:
        engine.generator = OwnGenerator(generator)
    if embedder is not None:
        engine.embedder = OwnEmbedder(embedder)
    if isinstance(kb, str | os.PathLike):
        found = catalogue.find(kb, engine, Workspace())
    else:
        found = catalogue.of_reading(_read(kb), engine, Workspace())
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
    profile: Profile | None = None,
) -> AuditResult:
    """Looks for planted passages and conflicts in a file, a folder, a ZIP, or texts by their ids.

    `baseline` is an approved earlier state, and `decisions` a file that the dashboard or the command has exported.
    """
    engine, profile = _prepared(settings, profile, signals)
    decided = [] if decisions is None else read_decisions(str(decisions), read_file(Path(decisions).expanduser()))
    reading, earlier = _read(documents), None if baseline is None else _read(baseline)
    name = "Documents" if isinstance(documents, Mapping) else Path(documents).resolve().name
    audit = auditing.audit_reading(name, reading, earlier, engine, Workspace())
    return AuditResult(Review(audit, profile, Decisions(decided)))


def _prepared(
    settings: Settings | None, profile: Profile | None, signals: Mapping[str, Find] | None
) -> tuple[Engine, Profile]:
    engine = Engine(settings or Settings.load(), own_signals(signals))
    name, built_in = engine.settings.profile, engine.preset.profile
    return engine, profile or (built_in if name == BUILT_IN else Workspace().profiles.find(name, built_in))


def _listed(passages: object) -> list[object]:
    if isinstance(passages, Mapping | bytes) or not isinstance(passages, Iterable):
        raise InputError(f"The passages are a {type(passages).__name__}: give a list of strings.")
    return [passages] if isinstance(passages, str) else list(passages)


def _text(what: str, value: object) -> str:
    if not isinstance(value, str):
        raise InputError(f"{what} is a {type(value).__name__}, not text: give a string.")
    return well_formed(value)


def _read(documents: object) -> Reading:
    if isinstance(documents, Mapping):
        texts = [(well_formed(str(id)), _text(f"The document {id}", text)) for id, text in documents.items()]
        return Reading(tuple(Document(id, text, id) for id, text in texts))
    if not isinstance(documents, str | os.PathLike) or not str(documents):
        raise InputError('The documents are neither a path nor texts by their ids: give a path, or {"id": "text"}.')
    return read_paths([Path(documents).expanduser()])
