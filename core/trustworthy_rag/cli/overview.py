"""trustworthy-rag overview"""

from argparse import Namespace

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.output import refuse_formats, refuse_unwritable, write_reports
from trustworthy_rag.errors import InputError
from trustworthy_rag.reports.standings import standings_report
from trustworthy_rag.services import profiles
from trustworthy_rag.services.overview import standing_of
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings


def run(arguments: Namespace, workspace: Workspace) -> int:
    refuse_formats(arguments, ("json", "csv", "sarif"), "An overview is for people to read, and has no data")
    refuse_unwritable(arguments.output, [])
    if not (bases := workspace.bases.all()):
        raise InputError("No knowledge base is stored: make one with audit PATH --name NAME.")
    if arguments.name is not None:
        if not (named := workspace.bases.named(arguments.name)):
            names = ", ".join(base.name for base in bases)
            raise InputError(f"There is no knowledge base called {arguments.name}: use one of {names}.")
        bases = [named]
    chosen, standings, unaudited = Settings.load(**settings_of(arguments)).profile, [], []
    for base in bases:
        if runs := workspace.runs.audits(base.id):
            profile = profiles.find(chosen, workspace.runs.get(runs[0].id).preset, workspace)
            standings.append(standing_of(base, runs, profile, workspace, workspace.runs.audit))
        else:
            unaudited.append(base.name)
    write_reports(lambda format: standings_report(format, standings, unaudited), arguments)
    return 0
