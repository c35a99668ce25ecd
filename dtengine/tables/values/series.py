"""Reads a DataFrame's column of text by the same rules as a file's, for rows to be predicted."""

import warnings

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.tables.model import ReadOptions
from dtengine.tables.recipe import ColumnRecipe
from dtengine.tables.values.columns import ColumnReader


def read_texts(name: str, cells: pd.Series, kind: str, recipe: ColumnRecipe) -> pd.Series:
    """The typed values. Nobody can be asked, so an ambiguous or unreadable cell is an error."""
    texts = cells.astype("str")
    may_have_commas = recipe.decimal == "," or texts.str.contains(",", regex=False).any()
    options = ReadOptions(kinds=((name, kind),), recipes=((name, recipe),))
    reader = ColumnReader(
        name, np.arange(len(texts)) + 1, options, None if may_have_commas else "."
    )
    reader.refuses_strays = True
    values = reader.read(pa.chunked_array([pa.array(texts, pa.string())]))
    for question in reader.findings.questions.values():
        raise DataError(
            question.text
            + " "
            + _("Read the table with read_table, whose options can settle this.")
        )
    for note in reader.findings.notes:
        if note.warning:
            warnings.warn(note.text, stacklevel=2)
    return pd.Series(values)
