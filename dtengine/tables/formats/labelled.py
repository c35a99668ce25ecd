"""SPSS and Stata files, read by a child process: a damaged one can crash pyreadstat."""

import re

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables.formats.workbook import run_child
from dtengine.tables.grid import Source
from dtengine.tables.model import Findings, quote

START = re.compile(rb"\$FL[23]@|<stata_dta>|[h-s][\x01\x02]\x01")


def read_labelled(data: bytes, findings: Findings) -> Source:
    kind = "sav" if data.startswith(b"$") else "dta"
    try:
        report, grid = run_child("labelled_child.py", data, kind)
    except DataError as error:
        text = _("The file is damaged, cut off or past a limit. Save its table as CSV.")
        raise DataError(text) from error
    if not len(grid):
        raise DataError(_("The table is empty. Choose one with data."))
    for name, (code, label) in report["partly_labelled"].items():
        text = N_("{name} keeps its codes, as only some have a label, such as {code} for {label}.")
        findings.warn("labels", _(text, name=quote(name), code=code, label=quote(label)))
    return Source(kind, grid, report["names"])
