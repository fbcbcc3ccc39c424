"""The library's functions."""

import os
from collections.abc import Sequence
from dataclasses import replace

from trustworthy_rag import catalogue
from trustworthy_rag.documents.records import as_chunks
from trustworthy_rag.engine import Engine, usable_question
from trustworthy_rag.evaluating import written_by
from trustworthy_rag.evaluation.profile import Profile
from trustworthy_rag.evaluation.result import Result, judge
from trustworthy_rag.samples import DEFAULT_SAMPLE
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.profiles import BUILT_IN
from trustworthy_rag.workspace.workspace import Workspace


def ask(
    question: str,
    kb: str | os.PathLike[str] = DEFAULT_SAMPLE,
    *,
    settings: Settings | None = None,
    profile: Profile | None = None,
) -> Result:
    """Answers from a knowledge base, and scores the answer.

    `kb` is a path, or the name of a stored or a sample knowledge base. Files that could not be read are listed in
    the result's `notices`.
    """
    question = usable_question(question)
    engine = Engine(settings or Settings.load())
    profile = profile or _profile(engine)
    found = catalogue.find(kb, engine, Workspace())
    evidence = engine.ask(question, found, profile)
    notices = (*evidence.notices, *found.notes, *(f"Not read: {one}" for one in found.unread))
    return judge(replace(evidence, notices=notices), profile)


def check(
    question: str,
    answer: str,
    contexts: Sequence[str],
    *,
    generator: str = "",
    settings: Settings | None = None,
    profile: Profile | None = None,
) -> Result:
    """Scores an answer from any RAG system against the passages that it was given.

    `generator` names the model that wrote it, for a profile that has a τ for each.
    """
    engine = Engine(settings or Settings.load())
    profile = profile or _profile(engine)
    evidence = engine.check(question, answer, as_chunks([contexts] if isinstance(contexts, str) else contexts))
    return judge(written_by(generator, evidence), profile)


def _profile(engine: Engine) -> Profile:
    name, built_in = engine.settings.profile, engine.preset.profile
    return built_in if name == BUILT_IN else Workspace().profiles.find(name, built_in)
