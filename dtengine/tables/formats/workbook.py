"""Excel and OpenDocument workbooks, read by a child process.

Calamine allocates a sheet's whole rectangle and aborts the process if it cannot. One stray far
cell in a file of 5 KB is enough.
"""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.tables import limits
from dtengine.tables.grid import Grid, ParsedFile, grid_from_rows
from dtengine.tables.model import ReaderFindings, and_more, quote

SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
REFUSALS = {
    "archive": N_("The file is a document or an archive with no table. Save it as .xlsx or CSV."),
    "damaged": N_(
        "The workbook is damaged or cut off, is another kind of document, or has a stray cell far "
        "from its table. Open it in a spreadsheet program and save the table as .xlsx or CSV."
    ),
    "password": N_("The workbook has a password. Remove it in Excel and save the file again."),
    "sheet": N_("There is no sheet {sheet}. Choose from {sheets}."),
    "unpacked": limits.UNPACKS_TOO_FAR,
    "cells": N_(
        "Sheet {sheet} reaches cell {cell}, past the limit of {cells} cells. If that is a stray "
        "cell, delete it or copy the table to a new workbook. Otherwise save the table as CSV."
    ),
    "memory": N_(
        "The workbook needs more than the limit of {limit} MB of memory. A stray cell far from the "
        "table can cause that: copy the table to a new workbook. Save a large table as CSV."
    ),
    "time": N_("The workbook was not read within {limit} seconds. Save the table as CSV."),
    "start": N_("The process that reads workbooks failed ({error}). Save the table as CSV."),
}
FORMULAS = {
    "unsaved": N_("The formula in cell {cell} has no saved result, and was read as missing."),
    "zeros": N_("The formula in cell {cell} was read as 0, but may never have been calculated."),
}


def read_workbook(data: bytes, wanted: str | None, findings: ReaderFindings) -> ParsedFile:
    report, grid = run_child("workbook_child.py", data, wanted)
    name, names = report.get("sheet", ""), tuple(report.get("sheets", ()))
    if cause := report.get("refusal"):
        report |= {"sheet": quote(str(name)), "sheets": ", ".join(map(quote, names))}
        cells, limit = f"{limits.MAX_SHEET_CELLS:,}", limits.MAX_UNPACKED_BYTES // limits.MEGABYTE
        raise DataError(_(REFUSALS[cause], cells=cells, limit=limit, **report))
    if wanted is None and len(names) > 1:
        text = _(
            "Sheet {name} was read. The workbook has {n} sheets.", name=quote(name), n=len(names)
        )
        findings.tell("sheet", text)
    remedy = _("Recalculate the workbook in a spreadsheet program, and save it again.")
    for doubt, (first, count) in report["formulas"].items():
        findings.warn("formulas", _(FORMULAS[doubt], cell=and_more(first, count)) + " " + remedy)
    if not len(grid):
        raise DataError(_("Sheet {sheet} is empty. Choose a sheet with data.", sheet=quote(name)))
    found = {"sheet": name, "sheets": names, "saved_reading": report["reading"]}
    return ParsedFile(report["format"], grid, blank_rows=range(grid.rows[-1]), **found)


def run_child(script: str, data: bytes, wanted: str | None) -> tuple[dict[str, Any], Grid]:
    caps = limits.MAX_WORKBOOK_MEMORY, limits.MAX_UNPACKED_BYTES, limits.MAX_SHEET_CELLS
    path = os.pathsep.join(map(str, filter(None, sys.path)))
    try:
        # Not multiprocessing, which would run the caller's script again or fork its threads.
        done = subprocess.run(
            [
                sys.executable,
                Path(__file__).with_name(script),
                json.dumps([wanted, *caps], default=str),
            ],
            input=data,
            capture_output=True,
            timeout=limits.MAX_WORKBOOK_SECONDS,
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"},  # each takes memory
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    except subprocess.TimeoutExpired as error:
        raise DataError(_(REFUSALS["time"], limit=error.timeout)) from None
    except OSError as error:
        raise DataError(_(REFUSALS["start"], error=error)) from error
    complaint = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if done.returncode in (1, 2) and "MemoryError" not in complaint:  # Python's own statuses
        raise DataError(_(REFUSALS["start"], error=complaint))
    if done.returncode:
        raise DataError(_(REFUSALS["memory"], limit=f"{limits.MAX_WORKBOOK_MEMORY >> 20:,}"))
    report = json.loads(done.stdout[done.stdout.rfind(b"\n") + 1 :])
    rows = (json.loads(line) for line in io.BytesIO(done.stdout) if line.startswith(b"["))
    return report, grid_from_rows(() if "refusal" in report else rows)
