"""`dtengine predict`, which writes a table back with a model's predictions added."""

import sys
from argparse import Namespace

from dtengine.cli import files
from dtengine.cli.messages import reporting
from dtengine.cli.reading import read_bytes, read_options, report_reading
from dtengine.cli.saved_model import read_model, suit_compiler_to
from dtengine.export.rows.spreadsheet import to_csv
from dtengine.export.scored import read_for_model, scored_table
from dtengine.runtime.language import _


def run(arguments: Namespace) -> None:
    files.check_destinations([arguments.output], arguments.file, arguments.model)
    with reporting(_("Reading…")):
        monitor, data = read_model(arguments.model), read_bytes(arguments.file)
        model = monitor.model
        upload = read_for_model(model, data, arguments.file, read_options(arguments), monitor)
        suit_compiler_to(model, len(upload.written))
    report_reading(upload.table)
    has_reasons = arguments.reasons or arguments.reasons_for is not None
    with reporting(_("Predicting…")) as progress:
        scored = scored_table(model, upload, progress, has_reasons, arguments.reasons_for)
        data = to_csv(
            scored,
            guard=not arguments.raw,
            mark=bool(arguments.output),
            like=upload.table.understood,
        )
    if arguments.output:
        files.write(arguments.output, data)
    else:
        sys.stdout.buffer.write(data)
