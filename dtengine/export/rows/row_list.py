"""Some rows of a table as a CSV file, such as those of a segment or those that a model selects."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from dtengine.evaluate.segments import Segments
from dtengine.export.rows.spreadsheet import free_suffix, to_csv
from dtengine.model.nodes import Node
from dtengine.runtime.compiled import Array
from dtengine.runtime.language import _
from dtengine.study.findings import rows_under
from dtengine.study.fit import Fit
from dtengine.study.selection import SelectedRows
from dtengine.study.study import Study
from dtengine.tables import Table


def rows_as_written(table: Table, rows: Array, facts: Mapping[str, Any]) -> bytes:
    """The rows at these positions: their numbers, our facts, and their cells as in the file."""
    theirs = table.read_written().iloc[rows].reset_index(drop=True)
    lead = lead_columns({_("row"): rows + 1, **facts}, table.frame)
    return to_csv(pd.concat([lead, theirs], axis="columns"), like=table.understood)


def lead_columns(ours: Mapping[str, Any], theirs: pd.DataFrame) -> pd.DataFrame:
    """Our columns beside a visitor's, under names that none of theirs has."""
    return pd.DataFrame(ours).add_suffix(free_suffix(ours, theirs.columns))


def segment_rows(
    table: Table, study: Study, fit: Fit, segments: Segments, node: Node, stopped_only: bool = False
) -> bytes:
    rows, leaves = rows_under(study, node, stopped_only)
    # A row without a target value can end at a node that no segment has.
    numbers = pd.Series(np.arange(len(segments)) + 1, segments.ids, "Int64").reindex(leaves)
    return _listed(table, study, fit, rows, {_("segment"): numbers.array, _("leaf"): leaves})


def selected_rows(table: Table, study: Study, fit: Fit, selected: SelectedRows) -> bytes:
    probabilities = {_("probability"): selected.probabilities.round(6)}
    return _listed(table, study, fit, selected.rows, probabilities)


def uses_of_rows(study: Study, fit: Fit) -> Array:
    """What each row of the table was used for, in a word."""
    use = np.full(len(study.frame), _("not used"), object)
    use[fit.training_rows], use[fit.validation_rows] = _("training"), _("validation")
    use[study.test_rows] = _("test")
    return use


def _listed(table: Table, study: Study, fit: Fit, rows: Array, facts: dict[str, Any]) -> bytes:
    return rows_as_written(table, rows, facts | {_("used for"): uses_of_rows(study, fit)[rows]})
