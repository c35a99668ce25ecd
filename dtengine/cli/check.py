"""`dtengine check`, which reports whether new rows are like a model's training rows."""

from argparse import Namespace

from dtengine.cli import files
from dtengine.cli.messages import reporting
from dtengine.cli.reading import read_bytes, read_options, report_reading
from dtengine.cli.saved_model import read_model, suit_compiler_to
from dtengine.export.checked import check_upload
from dtengine.export.documents.check_report import CheckReport
from dtengine.export.scored import read_for_model
from dtengine.runtime.language import _

SOMETHING_CHANGED = 3  # the exit status of a check that fails


def run(arguments: Namespace) -> int:
    files.check_destinations([arguments.report], arguments.file, arguments.model)
    with reporting(_("Reading…")):
        monitor, data = read_model(arguments.model), read_bytes(arguments.file)
        upload = read_for_model(monitor.model, data, arguments.file, read_options(arguments))
        suit_compiler_to(monitor.model, len(upload.written))
    report_reading(upload.table)
    with reporting(_("Checking the rows…")):
        report = CheckReport(check_upload(monitor, upload, arguments.target))
    if arguments.report:
        files.write(arguments.report, report.to_html().encode())
    print(report)
    return 0 if report.ok else SOMETHING_CHANGED
