"""The commands and their flags."""

import re
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NoReturn

from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.sources import SOURCES
from trustworthy_rag.ingest.sources.source import Source, options_of

FORMATS = ("text", "json", "csv", "html", "markdown", "sarif")
SETTINGS = ("preset", "profile", "device", "k", "guard", "generator", "embedding_model")
_RAY = "spread the models' work over this Ray cluster"


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        message = re.sub(r"://[^\s']+", "://…", message)  # a misplaced URL may be a secret
        say(f"Error: {message}: see {self.prog} --help.")
        self.exit(2)


def parse(argv: Sequence[str] | None) -> Namespace:
    parser = _Parser(
        prog="trustworthy-rag",
        description="Find planted passages, and score how far a RAG answer can be trusted. "
        "With no command, it opens the dashboard.",
        epilog="Exit status: 0 nothing to report; 1 something flagged, untrusted or not checked; 2 an error.",
        allow_abbrev=False,
    )
    _add_settings(parser)
    parser.add_argument("--version", action="version", version=version("trustworthy-rag"))
    parser.add_argument("--host", help="the dashboard's address (default: 127.0.0.1); any other needs a sign-in")
    parser.add_argument("--port", type=int, help="the dashboard's port (default: 8501, or the next free one)")
    parser.add_argument("--path-prefix", metavar="PATH", help="serve the dashboard under this path, such as /rag")
    parser.add_argument("--no-browser", action="store_true", help="start the dashboard without opening a browser")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")

    def command(name: str, summary: str) -> ArgumentParser:
        sub: ArgumentParser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        _add_settings(sub)
        sub.add_argument("--format", choices=FORMATS, help="default: by the ending of --output, else text")
        written = "write here, not to stdout; repeat it for several formats"
        sub.add_argument("--output", type=Path, action="append", default=[], metavar="FILE", help=written)
        return sub

    ask = command("ask", "answer a question from a knowledge base, and score the answer")
    asked = ask.add_mutually_exclusive_group(required=True)
    asked.add_argument("question", nargs="?", metavar="QUESTION")
    asked.add_argument("--questions", type=Path, metavar="FILE", help="a table with a question field, or one a line")
    ask.add_argument("--kb", metavar="PATH", help="a path, or a stored or sample name (default: secure-coding)")
    ask.add_argument("-k", "--k", type=int, default=SUPPRESS, help="how many chunks to retrieve (default: 5)")
    ask.add_argument(
        "--no-guard", dest="guard", action="store_false", default=SUPPRESS, help="withhold no flagged chunk"
    )
    ask.add_argument("--generator", default=SUPPRESS, metavar="NAME", help="auto, extractive, local or server")
    ask.add_argument("--embedding-model", default=SUPPRESS, metavar="NAME", help="the model that retrieves")

    check = command("check", "score answers from any RAG system")
    check.add_argument("file", type=Path, metavar="FILE", help="rows with question, answer and contexts; - for stdin")
    check.add_argument("--name", help="store the run under this name, for the dashboard and for calibrate")
    check.add_argument("--ray", metavar="ADDRESS", help=_RAY)
    add = check.add_mutually_exclusive_group().add_argument
    add("--kb", metavar="NAME", help="apply this stored knowledge base's last audit and decisions to the contexts")
    add("--decisions", type=Path, metavar="FILE", help="apply an exported decisions file to the contexts")
    _add_log(check)

    _add_calibrate(command("calibrate", "choose thresholds and weights from labelled answers or chunks"))

    _add_audit(audit := command("audit", "look for planted passages and conflicts in a whole knowledge base"))

    overview = command("overview", "say where each stored knowledge base stands, on one page; no model runs")
    overview.add_argument("--name", help="only this knowledge base")

    for sub, what in ((ask, "claims"), (check, "claims"), (audit, "conflicts")):
        add = sub.add_mutually_exclusive_group().add_argument
        add("--llm-judge", action="store_true", help=f"send the uncertain {what} to the LLM server, for its opinion")
        add("--llm-judge-dry-run", action="store_true", help="only say what that would send, and in how many calls")

    _add_experiment(command("experiment", "run the paper's experiments, under its method and ours"))

    summary = "draw the stored experiments' figures as PNG"
    charts = commands.add_parser("charts", help=summary, description=summary, allow_abbrev=False)
    _add_settings(charts)
    charts.add_argument("--output", type=Path, required=True, metavar="FOLDER", help="made if it is not there")

    summary = "screen passages and check answers over HTTP, for an assistant in any language"
    _add_serve(commands.add_parser("serve", help=summary, description=summary, allow_abbrev=False))
    arguments = parser.parse_args(argv)
    address = () if arguments.command == "serve" else (arguments.host, arguments.port)
    if arguments.command and (arguments.no_browser or {*address, arguments.path_prefix} - {None}):
        parser.error("--host, --port, --path-prefix and --no-browser are for the dashboard, which takes no command")
    return arguments


def _add_settings(parser: ArgumentParser) -> None:
    # Suppressed when absent, so that a flag works before the command as well as after it.
    parser.add_argument("--preset", default=SUPPRESS, metavar="NAME", help="default, multilingual or paper")
    parser.add_argument("--profile", default=SUPPRESS, metavar="NAME|FILE", help="weights and thresholds")
    parser.add_argument("--device", default=SUPPRESS, metavar="NAME", help="auto, cpu, cuda, cuda:N or mps")
    parser.add_argument("--config", default=SUPPRESS, metavar="FILE", help="default: config.yaml in the workspace")


def _add_serve(serve: ArgumentParser) -> None:
    _add_settings(serve)
    add = serve.add_argument
    add("--host", default=SUPPRESS, help="default: 127.0.0.1; any other address needs TRUSTWORTHY_RAG_TOKEN")
    add("--port", type=int, default=SUPPRESS, help="default: 8000")
    add("--record", action="store_true", help="store what is checked, text and all, for Evaluate and Tune")


def _add_log(parser: ArgumentParser) -> None:
    fields = "question, answer, contexts, id, label, model, attack or scores"
    parser.add_argument("--column", action="append", metavar="FIELD=COLUMN", help=f"where to find {fields}")
    parser.add_argument("--bad-label", action="append", metavar="VALUE", help="means bad; all others then mean good")


def _add_calibrate(calibrate: ArgumentParser) -> None:
    source, goal = calibrate.add_mutually_exclusive_group(required=True), calibrate.add_mutually_exclusive_group()
    source.add_argument("file", nargs="?", type=Path, metavar="FILE", help="a log, as for check")
    source.add_argument("--run", metavar="NAME", help="the latest stored run or audit of that name; no model runs")
    goal.add_argument("--false-alarms", type=float, metavar="PERCENT", help="a budget (default: aim for the best F1)")
    goal.add_argument("--percentile", type=float, metavar="PERCENT", help="from good samples alone, such as 10")
    add = calibrate.add_argument
    add("--per-generator", action="store_true", help="give each model its own τ")
    add("--search-weights", action="store_true", help="also choose α, β and γ, for the best AUC")
    add("--save", metavar="NAME", help="store the profile under this name")
    add("--export", type=Path, metavar="FILE", help="write the profile to this file")
    _add_log(calibrate)


def _add_audit(audit: ArgumentParser) -> None:
    add = audit.add_argument
    flags = {one.flag: (name, one) for source in SOURCES for name, one in options_of(source).items() if one.flag}
    for flag, (name, option) in flags.items():
        shown = name.upper().removesuffix("S" * (option.kind == "lines"))
        add(flag, nargs="*" if option.kind == "lines" else None, metavar=shown, help=option.help)
    add("--ray", metavar="ADDRESS", help=_RAY)
    add("--name", help="store what is read as this knowledge base; with no source, audit its stored copy")
    add("--baseline", metavar="PATH|REVISION", help="an approved earlier state to compare with, such as origin/main")
    add("--author", metavar="TEXT", help="list only the findings whose last commit has this in its author or e-mail")
    add("--approve", action="store_true", help="after the audit, make this state the baseline of --name")
    add("--exclude", action="append", default=[], metavar="GLOB", help="skip files, such as '*.png'; kept with --name")
    add("--text-column", action="append", metavar="NAME", help="in tables; repeat it to join several")
    add("--id-column", metavar="NAME", help="in tables")
    add("--decisions", type=Path, metavar="FILE", help="apply these decisions; with --name, store them too")
    add("--export-decisions", type=Path, metavar="FILE", help="write the decisions")
    failing = "which findings give exit status 1 (default: any)"
    add("--fail-on", choices=("any", "new", "unreviewed"), default="any", help=failing)
    posted = "post what is new to a Slack or Teams webhook (default: TRUSTWORTHY_RAG_NOTIFY_URL)"
    add("--notify", nargs="?", const="", metavar="URL", help=posted)
    add("--detail", choices=("summary", "findings", "everything"), help="default: everything in JSON, else findings")
    add("--fix-list", type=Path, metavar="FILE", help="write what to remove or put back, as CSV")
    add("--block-list", type=Path, metavar="FILE", help="write the ids that hold quarantined text")
    add("--cleaned", type=Path, metavar="FILE", help="write the knowledge base without quarantined text, as a ZIP")


def _add_experiment(experiment: ArgumentParser) -> None:
    add = experiment.add_argument
    for flag, what in (
        ("--quick", "10 questions a part, on the shipped rules unless other data is given"),
        ("--per-strategy", "each attack strategy, as well as the mixed one"),
        ("--fever", "on FEVER"),
        ("--secure-coding", "on the 40 shipped rules, with security payloads for each strategy"),
        ("--ablation", "judge the stored evidence under five weightings"),
        ("--grid", "generators × embedding models × K of 3 and 5, and hedged forms of the answers"),
        ("--all", "all of these, and TruthfulQA"),
    ):
        add(flag, action="store_true", help=what)
    add("--samples", type=int, metavar="N", help="questions a part (default: 50)")
    add("--repeats", type=int, default=1, metavar="N", help="with the next seeds; gives mean ± deviation")
    add("--seed", type=int, default=0, help="draws the questions and the attacks (default: 0)")
    add("--data", type=Path, action="append", default=[], metavar="FILE", help="TruthfulQA or FEVER; may be repeated")
    add("--kb", metavar="PATH", help="attack a copy of your own: a path, or a stored or sample name")
    add("--questions", type=Path, metavar="FILE", help="for --kb (default: drawn from its chunks)")
    add("-k", "--k", type=int, default=SUPPRESS, help="how many chunks to retrieve (default: 5)")
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}
    generators = "local, extractive or a model on the server; repeat it for --grid"
    add("--generator", dest="generators", help=generators, **several)
    add("--embedding-model", dest="embedders", help="the model that retrieves; repeat it for --grid", **several)


def settings_of(arguments: Namespace) -> dict[str, Any]:
    """The arguments of Settings.load."""
    return {name: getattr(arguments, name) for name in (*SETTINGS, "config") if hasattr(arguments, name)}


def source_of(arguments: Namespace) -> Source | None:
    """The one whose flags were given to `audit`. Sources may share a flag that they do not require."""
    found, used, lacking = {}, set[str](), dict[str, list[str]]()
    for source in SOURCES:
        flags = {name: option for name, option in options_of(source).items() if option.flag}
        values = {name: getattr(arguments, one.flag.lstrip("-").replace("-", "_")) for name, one in flags.items()}
        if given := {name: tuple(one) if isinstance(one, list) else one for name, one in values.items() if one}:
            named = [flags[name].flag for name in given]
            if missing := [one.flag for name, one in flags.items() if one.required and name not in given]:
                lacking |= {flag: [*lacking.get(flag, ()), missing[0]] for flag in named}
            else:
                found[" and ".join(named)] = source(**given)
                used.update(named)
    for flag in sorted(lacking.keys() - used):
        raise InputError(f"{flag} must go with {' or '.join(lacking[flag])}: give that too.")
    if len(found) > 1:
        raise InputError(f"One audit reads one source, not both: leave out {' or '.join(found)}.")
    return next(iter(found.values()), None)
