"""trustworthy-rag check"""

from argparse import Namespace

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.output import finish_answers, refuse_unwritable
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.documents.records import read_answers
from trustworthy_rag.engine import Engine
from trustworthy_rag.evaluation.result import judge
from trustworthy_rag.settings import Settings
from trustworthy_rag.workspace.workspace import Workspace


def run(arguments: Namespace) -> int:
    refuse_unwritable([arguments.output], [arguments.file])
    log = read_answers(arguments.file)
    engine = Engine(Settings.load(**settings_of(arguments)))
    profile = Workspace().profiles.find(engine.settings.profile, engine.preset.profile)
    for note in log.notes:
        say(note)
    answers = engine.each(log.records, lambda record: engine.check(record.question, record.answer, record.contexts))
    return finish_answers([judge(evidence, profile) for evidence in answers], log.unread, arguments)
