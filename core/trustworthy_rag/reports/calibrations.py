"""Reports on a calibration."""

from dataclasses import asdict

from trustworthy_rag.reports import markdown, markup, measures
from trustworthy_rag.reports.formats import as_csv, as_json
from trustworthy_rag.reports.visible import one_line
from trustworthy_rag.tuning.assessment import Assessment
from trustworthy_rag.tuning.calibration import Calibration


def calibration_report(format: str, name: str, found: Calibration, after: Assessment) -> str:
    """`after` is the samples under the calibrated profile."""
    columns = measures.calibration_columns(found)
    if format == "json":
        fields = {key: value for key, value in asdict(found).items() if key != "scale"}
        return as_json({"name": name, **fields, "counted_apart": [asdict(one) for one in after.apart]})
    if format == "html":
        return markup.page("calibration.html", name=name, found=found, assessment=after)
    if format == "csv":
        rows = [row for title, figures in columns for row in measures.figure_rows(title.lower(), figures)]
        return as_csv(measures.FIGURE_COLUMNS, [*rows, *measures.profile_rows(found.profile)])
    notes = [measures.calibration_method(found), measures.apart(after), *map(one_line, found.warnings)]
    headline = measures.calibration_headline(found)
    if format == "markdown":
        title, table = markdown.heading(2, f"Calibration on {name}"), measures.markdown_table(columns)
        return markdown.document(title, markdown.text(headline), table, markdown.outline(notes))
    return "\n".join([headline, *measures.table_lines(columns), *filter(None, notes), ""])
