"""What the commands that run models begin with."""

from argparse import Namespace

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.pipeline.engine import Engine
from trustworthy_rag.pipeline.llm_judge import LlmJudge
from trustworthy_rag.services import profiles
from trustworthy_rag.services.engines import new_engine
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings
from trustworthy_rag.verdict.profile import Profile


def engine_and_profile(arguments: Namespace, workspace: Workspace) -> tuple[Engine, Profile]:
    settings = Settings.load(**settings_of(arguments))
    return new_engine(settings, workspace), profiles.find(settings.profile, settings.preset, workspace)


def llm_judge(arguments: Namespace, settings: Settings) -> LlmJudge | None:
    """Only a flag turns it on: a checkout's .env must not be able to send an audit's text anywhere."""

    def consent(announcement: str) -> bool:
        say(announcement + " This is a dry run: nothing is sent." * arguments.llm_judge_dry_run)
        return bool(arguments.llm_judge)

    return LlmJudge(settings, consent) if arguments.llm_judge or arguments.llm_judge_dry_run else None
