"""The files that `dtengine fit` writes. Each loads its libraries only if it is asked for."""

from argparse import Namespace
from collections.abc import Iterator
from typing import TYPE_CHECKING

from dtengine.cli import files
from dtengine.cli.interrupts import cleaning_up_if_interrupted
from dtengine.cli.reading import title_of
from dtengine.runtime.progress import Progress, part
from dtengine.study.fit import Fit
from dtengine.study.monitoring import monitor_of
from dtengine.study.setup import Setup
from dtengine.study.study import Study
from dtengine.tables import Table

if TYPE_CHECKING:
    from dtengine.export.documents.report_data import ReportData

DOCUMENTS = "report", "workbook", "deck"


def destinations(arguments: Namespace) -> list[str]:
    return [path for name in ("save", *DOCUMENTS) if (path := getattr(arguments, name))]


def write(
    arguments: Namespace, table: Table, setup: Setup, study: Study, fit: Fit, progress: Progress
) -> None:
    if arguments.save:
        from dtengine.estimators import from_fit

        monitor = monitor_of(study, fit, setup.positive)
        estimator = from_fit(
            setup.algorithm, fit, setup.problem, setup.holdout, setup.positive, monitor
        )
        with cleaning_up_if_interrupted():
            estimator.save(arguments.save)
    if not (wanted := [name for name in DOCUMENTS if getattr(arguments, name)]):
        return
    from dtengine.export.documents.report_data import ReportData

    report_data = ReportData.of(setup, study, fit, title_of(arguments.file), table)
    for index, name in enumerate(wanted):
        share = part(progress, index / len(wanted), (index + 1) / len(wanted))
        files.write(getattr(arguments, name), _document(name, report_data, share))


def _document(name: str, report_data: "ReportData", progress: Progress) -> bytes:
    if name == "workbook":
        from dtengine.export.workbook.book import to_workbook

        return to_workbook(report_data, progress)
    if name == "deck":
        from dtengine.export.deck.presentation import to_deck

        return to_deck(report_data, progress)
    from dtengine.export.documents.report import to_report

    return to_report(report_data, progress).encode()


def disclosures(arguments: Namespace, study: Study, fit: Fit) -> Iterator[str]:
    """Warnings about what the written files reveal of individual rows."""
    if destinations(arguments):
        from dtengine.export.documents.disclosure import Disclosure

        yield Disclosure.of_fit(fit).warning
    if arguments.workbook:
        from dtengine.export.workbook.scored_rows import about_rows

        yield about_rows(study.frame)
