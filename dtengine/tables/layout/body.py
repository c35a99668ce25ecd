"""Turns a grid of cells into named columns, leaving out titles, units, totals and footnotes."""

import re
from collections.abc import Sequence

import numpy as np

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.tables.grid import PADDING, Grid, ParsedFile, is_filled, to_mask
from dtengine.tables.layout.details import after_details
from dtengine.tables.layout.header import Row, Sample, count_filled, sample_height, spanned
from dtengine.tables.layout.other_rows import without_repeated_headers, without_summaries
from dtengine.tables.layout.written import with_blank_rows
from dtengine.tables.model import ReaderFindings, ReadOptions, quote
from dtengine.tables.spelling import tidy

RULE = re.compile(r"[-=+:]{3,}|")


def lay_out(
    source: ParsedFile, options: ReadOptions, findings: ReaderFindings
) -> tuple[Sequence[str], Grid, int | None]:
    """The names, the body, and the number of the header row."""
    if source.names:
        return source.names, source.grid, None
    grid, header_row, every_row = source.grid, options.header_row, options.as_written
    if not len(grid):
        raise DataError(_("There is no table: every cell is empty. Choose a file with data in it."))
    if options.verbatim and header_row == 1 and len(grid) > 1:
        body = grid.between(1)
        body = with_blank_rows(body, source.blank_rows, 1) if every_row else body
        return grid.texts(0, 1)[0], body, 1
    if header_row:
        grid = _from_row(grid, header_row)
    height = sample_height(len(grid.columns))
    rows = grid.texts(0, height)
    rules = [i for i, row in enumerate(rows[:-1]) if _is_rule(row) and (i or not header_row)]
    if rules:
        grid = grid.without(rules)
        rows = grid.texts(0, height)
    sample = Sample(rows, grid.rows[:height].tolist())
    top = sample.find_top(0 if header_row else None)
    header, first_data = top.header, top.first_data
    if header_row == 0:
        header, first_data = None, first_data if header is None else header
    elif header is None:
        findings.tell("header", _("No header was found, so the columns are numbered."))

    if header is not None and not sample.orange_roles():
        first_data = max(first_data, after_details(sample, header + top.name_rows))

    if skipped := first_data if header is None else header:
        text = _("Left out above the table: {rows}.", rows=grid.cite(range(skipped)))
        report = findings.warn if header is None else findings.tell
        report("header", text)
    if header is not None and (extra := range(header + top.name_rows, first_data)):
        if every_row:
            first_data = extra.start
        elif not sample.orange_roles():
            text = _("Left out as units or descriptions: {rows}.", rows=grid.cite(extra))
            findings.warn("units", text)

    if header_row is None and (doubtful := sample.doubtful_row(first_data)) is not None:
        findings.warn(
            "header",
            _(
                "None of the values in {row} occurs again. If it holds the column names, choose "
                "it as the header row.",
                row=grid.cite([doubtful]),
            ),
        )
    elif header_row is None and (doubt := sample.doubt_about(top)):
        first = first_data if header is None else header
        findings.warn("header", _(doubt, row=grid.cite([first])))

    body = grid.between(first_data)
    if not every_row:
        body = without_summaries(body, sample, findings)
    names = [""] * len(grid.columns)
    if header is not None:
        if not every_row:
            body = without_repeated_headers(body, rows[header], findings)
        names = _header_names(grid, header, body, findings)
        findings.roles = {n: r for n, r in zip(names, sample.orange_roles(), strict=False) if r}
        if top.name_rows == 2:
            joined, lower = spanned(rows[header], rows[header + 1]), rows[header + 1]
            names = [joined.get(p, name or lower[p]) for p, name in enumerate(names)]
            findings.tell(
                "header", _("The column names continue in {row}.", row=grid.cite([header + 1]))
            )
    if not len(body):
        raise DataError(_("The table has a header but no rows of data. Add rows below the header."))
    _check_row_lengths(names, body, source.unfinished, findings)
    names, body = _without_blank_columns(names, body, header is not None, findings)
    number = 0 if header is None else int(grid.rows[header])
    if every_row:
        body = with_blank_rows(body, source.blank_rows, number)
    return names, body, number


def distinct_names(names: Sequence[str], findings: ReaderFindings) -> list[str]:
    """Blank names become "column 3" and repeated ones "age (2)"."""
    names = [tidy(name.strip(PADDING)) for name in names]
    written = set(names)
    distinct: dict[str, None] = {}
    for position, name in enumerate(names, start=1):
        stem = candidate = name or f"column {position}"
        copy = 1
        while candidate in distinct or (candidate != name and candidate in written):
            copy += 1
            candidate = f"{stem} ({copy})"
        if name and candidate != name:
            findings.tell(
                "names",
                _(
                    "Another column is also named {name}, so it was renamed {renamed}.",
                    name=quote(name),
                    renamed=quote(candidate),
                ),
            )
        distinct[candidate] = None
    return list(distinct)


def _from_row(grid: Grid, number: int) -> Grid:
    if number not in grid.rows:
        raise DataError(
            _("Row {row} is empty, so it cannot be the header. Choose another row.", row=number)
        )
    return grid.between(int(np.searchsorted(grid.rows, number)))


def _is_rule(row: Row) -> bool:
    """A line drawn with dashes, as in Markdown, or a code fence."""
    return all(RULE.fullmatch(cell) for cell in row) or row[0].startswith("```")


def _header_names(grid: Grid, header: int, body: Grid, findings: ReaderFindings) -> Row:
    names = grid.texts(header, header + 1)[0]
    length = sum(column[header].is_valid for column in grid.columns)
    beyond = [is_filled(column) for column in body.columns[length:]]
    overlong = np.flatnonzero(np.any(beyond, axis=0))
    if len(overlong) == len(body) > 0 and not np.any(beyond[1:]):
        findings.tell("names", _("The header is one name short, so the first column has no name."))
        return ["", *names[:-1]]  # as R writes its row names
    if len(overlong):
        raise DataError(
            _(
                "There are more cells than the header's {count} in {rows}. Put quotation marks "
                "around a value that contains the separator, or choose another separator or "
                "header row.",
                count=length,
                rows=body.cite(overlong),
            )
        )
    if header and grid.rows[header - 1] + 1 == grid.rows[header]:
        above = grid.texts(header - 1, header)[0]
        above[length:] = [""] * (len(above) - length)
        if count_filled(above) > 1:  # a name may stand in the upper of two header rows
            return [name or upper for name, upper in zip(names, above, strict=True)]
    return names


def _check_row_lengths(names: Row, body: Grid, unfinished: bool, findings: ReaderFindings) -> None:
    ragged = [column for column in body.columns if column.null_count]
    if not ragged:
        return
    lengths = np.full(len(body), len(body.columns))
    for column in ragged:
        lengths -= to_mask(column.is_null())
    counts = np.bincount(lengths)
    usual = np.flatnonzero(counts == counts.max())[-1]
    odd = np.flatnonzero(lengths != usual).tolist()
    cells = ngettext("{n} cell", "{n} cells", usual)
    if odd == [len(body) - 1] and unfinished and lengths[-1] < usual:
        raise DataError(
            _(
                "The file seems cut off: it ends in {row}, after {found} of {cells}. "
                "Save or download it again, or delete that row.",
                row=body.cite(odd),
                found=lengths[-1],
                cells=cells,
            )
        )
    if odd:
        findings.warn(
            "shape",
            _(
                "Most rows have {cells}, but not {rows}. Cells were matched to columns from the "
                "left, and absent cells are missing values.",
                cells=cells,
                rows=body.cite(odd),
            ),
        )
    elif any(names[usual:]):
        findings.warn(
            "shape",
            _(
                "Every row has {cells}, but the header has more names. Cells were matched to "
                "columns from the left. Check that no name contains the separator.",
                cells=cells,
            ),
        )


def _without_blank_columns(
    names: Row, body: Grid, has_header: bool, findings: ReaderFindings
) -> tuple[Row, Grid]:
    kept: list[int] = []
    for position, (name, column) in enumerate(zip(names, body.columns, strict=True)):
        if not name:
            filled = np.flatnonzero(is_filled(column))
            if not len(filled):
                continue
            if has_header and 2 * len(filled) < len(body):
                findings.warn(
                    "shape",
                    _(
                        "Column {number} has no name and few values, such as {cell} in row {row}. "
                        "Check that the cells of that row are in the right columns.",
                        number=len(kept) + 1,
                        cell=quote(column[filled[0]].as_py()),
                        row=body.rows[filled[0]],
                    ),
                )
        kept.append(position)
    return [names[p] for p in kept], Grid([body.columns[p] for p in kept], body.rows)
