"""Score a file: read it as a model needs it, and hand it back with the answers added."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from dtengine.export.code.branches import as_code, is_number_coded
from dtengine.export.spreadsheet import to_csv
from dtengine.export.text.row_rules import row_rules
from dtengine.model.columns import Column, encode
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.wording import listing
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import Progress, quietly
from dtengine.tables import Note, ReadOptions, Table, parse_table
from dtengine.tables.grid import PADDING
from dtengine.tables.model import quote
from dtengine.tables.reader import AUTOMATIC
from dtengine.tables.values.cells import TEXT_GAPS, tidy
from dtengine.tables.values.words import word_of

_READ_AS = {"number": "number", "date": "date", "time": "date"}


@dataclass(frozen=True, eq=False)
class Upload:
    written: pd.DataFrame  # every cell of the file, as text
    features: pd.DataFrame  # the model's columns, as it expects them
    table: Table  # for its notes, questions, sheets and what was understood


def read_for_model(
    model: Model, data: bytes | str, name: str = "", options: ReadOptions = AUTOMATIC
) -> Upload:
    """The model decides the kinds of the columns, whatever `options` says of them."""
    kinds = tuple((_tidy(c.name), _READ_AS[c.kind]) for c in model.columns if c.kind in _READ_AS)
    options = replace(options, kinds=kinds, orders=(), as_written=True)
    table = parse_table(data, name, options)
    if table.understood.header_row == 0 and options.header_row is None:
        # A few rows are little to tell a header by, but here its names are known.
        table = parse_table(data, name, replace(options, header_row=1))
    written = table.cells
    assert written is not None
    if absent := [quote(c.name) for c in model.columns if _tidy(c.name) not in written]:
        lacking = _(
            "The table lacks columns that the model needs: {absent}. It has {present}.",
            absent=listing(absent, 20),
            present=listing([*map(quote, written.columns)], 10),
        )
        raise DataError(lacking)
    features, notes = {}, list(table.notes)
    for column in model.columns:
        if column.kind in _READ_AS:
            features[column.name] = table.frame[_tidy(column.name)]
        else:
            features[column.name] = _categories(column, written[_tidy(column.name)], options, notes)
    return Upload(written, pd.DataFrame(features), replace(table, notes=tuple(notes)))


def scored_table(model: Model, upload: Upload, progress: Progress = quietly) -> pd.DataFrame:
    """The file's columns, then prediction, probability (of that class) and rule."""
    cells = encode(model.columns, upload.features)
    estimates = model.estimate(cells)
    predicted = model.target.decide(estimates)
    added: dict[str, Array] = {"prediction": predicted}
    if isinstance(model.target, Classes):
        added["prediction"] = np.array(model.target.names, object)[predicted]
        rates = model.target.unweighted(estimates)
        added["probability"] = rates[np.arange(len(cells)), predicted].round(6)
    added["rule"] = row_rules(model, cells, predicted, progress)
    if isinstance(model, RuleSet):
        rows = model.undecided(cells)
        paths = row_rules(model.tree, cells[rows], predicted[rows], quietly)
        added["rule"][rows] = [_("undecided by the rules; the tree: {path}", path=p) for p in paths]
    suffix = _free_suffix(added, upload.written.columns)
    return pd.concat([upload.written, pd.DataFrame(added).add_suffix(suffix)], axis="columns")


def scored_csv(model: Model, upload: Upload, progress: Progress = quietly) -> bytes:
    return to_csv(scored_table(model, upload, progress))


def _tidy(text: str) -> str:
    return tidy(text.strip(PADDING))


def _free_suffix(names: Iterable[str], taken: Iterable[str]) -> str:
    used, suffix, copy = {name.casefold() for name in taken}, "", 1
    while any(name + suffix in used for name in names):
        copy += 1
        suffix = f" ({copy})"
    return suffix


def _categories(
    column: Column, cells: pd.Series, options: ReadOptions, notes: list[Note]
) -> pd.Series:
    """Each cell as the model spells it. One that it has never seen is missing, with a warning."""
    known, is_coded = set(column.categories), is_number_coded(column.categories)
    spellings = defaultdict(list)
    for category in column.categories:
        spellings[word_of(_tidy(category))].append(category)

    def is_gap(text: str) -> bool:
        if options.missing is None:
            return text.lower() in TEXT_GAPS
        return text in ("", *options.missing)

    def match(written: str) -> str | None:
        text = _tidy(written).replace("\r\n", "\n")
        for form in (written, text, as_code(text) if is_coded else column.aliases.get(text)):
            if form in known:
                return form
        alike = spellings.get(word_of(text), [])
        is_merged = options.merge_spellings and len(alike) == 1 and not is_gap(text)
        return alike[0] if is_merged else None

    codes, distinct = pd.factorize(cells)
    texts = distinct.tolist()
    matched = [match(text) for text in texts]
    unseen = [i for i, text in enumerate(texts) if matched[i] is None and not is_gap(_tidy(text))]
    if unseen:
        text = ngettext(
            "In {n} row, {column} has a value that the model has never seen, which counts as "
            "missing: {values}.",
            "In {n} rows, {column} has a value that the model has never seen, which counts as "
            "missing: {values}.",
            np.isin(codes, unseen).sum(),
            column=quote(column.name),
            values=listing([quote(texts[index]) for index in unseen], 5),
        )
        notes.append(Note(text, True, "unseen"))
    return pd.Series(pd.array(matched, "str").take(codes))
