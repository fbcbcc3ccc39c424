"""trustworthy-rag calibrate"""

from argparse import Namespace
from dataclasses import replace

from trustworthy_rag.cli.arguments import settings_of
from trustworthy_rag.cli.check import read_log
from trustworthy_rag.cli.output import prints_text, refuse_formats, refuse_unwritable, write, write_reports
from trustworthy_rag.cli.start import engine_and_profile
from trustworthy_rag.cli.terminal import say
from trustworthy_rag.errors import InputError
from trustworthy_rag.ingest.logs.columns import recognised
from trustworthy_rag.reports.calibrations import calibration_report
from trustworthy_rag.reports.runs import unfinished
from trustworthy_rag.services import evaluations, profiles, runs
from trustworthy_rag.services.profiles import checked_name, profile_file
from trustworthy_rag.services.stored import Workspace
from trustworthy_rag.settings import Settings
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.calibration import Goal, calibrate
from trustworthy_rag.tuning.labelled import Labelled, chunk_meaning, label_columns
from trustworthy_rag.verdict.profile import Profile


def run(arguments: Namespace, workspace: Workspace) -> int:
    goal = _goal(arguments)
    refuse_formats(arguments, ("sarif",), "A calibration has no findings")
    if arguments.save is not None:
        checked_name(arguments.save)
    refuse_unwritable(arguments.output, [arguments.file, arguments.export])
    refuse_unwritable([arguments.export], [arguments.file])
    name, labelled, profile = (_of_log if arguments.file else _of_run)(arguments, workspace)
    found = calibrate(labelled, profile, goal)
    after = Assessment(labelled, found.profile)
    write_reports(lambda format: calibration_report(format, name, found, after), arguments)
    for warning in () if prints_text(arguments) else found.warnings:
        say(warning)
    if arguments.export:
        write(profile_file(found.profile), arguments.export)
    if arguments.save is not None:
        replaced = profiles.stored_as(arguments.save, workspace)
        profiles.save(replaced or arguments.save, found.profile, workspace)
        if replaced:
            say(f"This replaces the profile that was stored as “{replaced}”.")
    kept = arguments.save or arguments.export
    say(f"Saved. Use it with --profile “{kept}”." if kept else "Nothing was saved: add --save NAME or --export FILE.")
    return 0


def _goal(arguments: Namespace) -> Goal:
    goal = Goal(per_generator=arguments.per_generator, search_weights=arguments.search_weights)
    if arguments.false_alarms is not None:
        if 0 < arguments.false_alarms < 1:
            say(f"The budget is in percent, so this is {arguments.false_alarms:g}%.")
        return replace(goal, kind="budget", share=arguments.false_alarms / 100)
    return goal if arguments.percentile is None else replace(goal, kind="percentile", share=arguments.percentile / 100)


def _of_log(arguments: Namespace, workspace: Workspace) -> tuple[str, Labelled, Profile]:
    log = read_log(arguments)
    engine, profile = engine_and_profile(arguments, workspace)
    if arguments.percentile is None and not (log.meaning.bad and log.meaning.good):  # known before any model runs
        raise InputError(
            f"This goal needs good and bad answers. {log.meaning} Name the labels with --column label=COLUMN and "
            "--bad-label, or use --percentile, which needs only good answers."
        )
    for unread in log.unread:
        say(f"Not read: {unread}")
    return arguments.file.name, evaluations.labelled_log(log, evaluations.examine(log.entries, engine)), profile


def _of_run(arguments: Namespace, workspace: Workspace) -> tuple[str, Labelled, Profile]:
    if arguments.column:
        raise InputError("Columns are chosen while a log is read: give its file in place of --run.")
    stored = runs.named(arguments.run, workspace)
    profile = profiles.find(Settings.load(**settings_of(arguments)).profile, stored.preset, workspace)
    review = runs.review_of(stored, profile, workspace) if stored.kind == "audit" else None
    meaning = chunk_meaning(review, recognised(label_columns(review))["label"]) if review else stored.log.meaning
    meaning = meaning.with_bad(arguments.bad_label) if arguments.bad_label else meaning
    for note in filter(None, [str(meaning) if meaning.values else "", unfinished(stored.waiting)]):
        say(note)
    if review:
        return stored.name, Labelled.of_chunks(review, meaning), profile
    relabelled = replace(stored, log=replace(stored.log, meaning=meaning))
    return stored.name, runs.labelled_run(relabelled, workspace), profile
