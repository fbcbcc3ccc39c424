"""trustworthy-rag charts"""

from argparse import Namespace

from trustworthy_rag import progress
from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.output import write
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.experiments.findings import stored_findings
from trustworthy_rag.reports.charts.experiments import figures
from trustworthy_rag.reports.charts.images import as_png
from trustworthy_rag.reports.experiments import caption, unfinished
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings


def run(arguments: Namespace, workspace: Workspace) -> int:
    """Prints the name of each file that it wrote."""
    findings = stored_findings(workspace, Settings.load(**settings_of(arguments)).profile)
    if not findings.conditions:
        raise InputError("No finished experiment is stored: run trustworthy-rag experiment --quick first.")
    try:
        arguments.output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{arguments.output} cannot be made a folder ({error.strerror}): give another.") from error
    drawn = figures(findings)
    for done, figure in enumerate(drawn):
        progress.report("Drawing", done, len(drawn), "figures")
        if figure.panels:
            file = arguments.output / f"{figure.name}.png"
            write(as_png(figure.panels, figure.title, caption(findings)), file)
            write(f"{one_line(str(file))}\n", None)
        else:
            say(f"Not drawn: {figure.title}. It needs the runs of experiment {figure.needs}.")
    if findings.unfinished:
        say(unfinished(findings))
    return 0
