"""Scores a file: reads it as a model needs it, and returns it with the predictions added.

The dashboard and the command line both call `read_for_model` and then `scored_table`.
"""

from dataclasses import dataclass, replace

import msgspec
import numpy as np
import pandas as pd

from dtengine.evaluate.drift.monitor import DriftMonitor
from dtengine.explain.row_path import prediction_writer
from dtengine.explain.shap.main_reasons import main_reasons
from dtengine.export.details import details_of
from dtengine.export.rows.spreadsheet import free_suffix, to_csv
from dtengine.export.text.row_rules import row_rules
from dtengine.model.columns import Column
from dtengine.model.models import Model, columns_read
from dtengine.model.prediction import predict_rows
from dtengine.model.rows import encode_for, find_columns, require_columns
from dtengine.model.rule_set import RuleSet
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import listing
from dtengine.runtime.compiled import Array
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, ngettext
from dtengine.runtime.progress import Progress, part, quietly
from dtengine.tables import Note, ReadOptions, Table, parse_table
from dtengine.tables.model import quote
from dtengine.tables.reader import AUTOMATIC
from dtengine.tables.recipe import attach
from dtengine.tables.spelling import tidy

_READ_AS = {"number": "number", "date": "date", "time": "date"}


@dataclass(frozen=True, eq=False)
class Upload:
    written: pd.DataFrame  # every cell of the file, as text
    features: pd.DataFrame  # the columns that the model reads, as it expects them
    table: Table  # for its notes, questions, sheets and what was understood


def read_for_model(
    model: Model,
    data: bytes | str,
    name: str = "",
    options: ReadOptions = AUTOMATIC,
    monitor: DriftMonitor | None = None,
) -> Upload:
    """The model decides the kinds of the columns, whatever `options` says of them.

    With the model's `monitor`, the notes also warn of a feature that is grossly off.
    """
    read = [model.columns[index] for index in columns_read(model)]

    def parse(names: dict[str, str], header_row: int | None) -> tuple[Table, dict[str, str]]:
        typed = {names[c.name]: c for c in read if c.kind in _READ_AS and c.name in names}
        kinds = tuple((name, _READ_AS[column.kind]) for name, column in typed.items())
        recipes = tuple((name, column.recipe) for name, column in typed.items())
        given = replace(options, kinds=kinds, orders=(), recipes=recipes, header_row=header_row)
        table = parse_table(data, name, replace(given, as_written=True))
        assert table.cells is not None
        return table, find_columns(model.columns, table.cells.columns)

    names = {column.name: tidy(column.name) for column in model.columns}
    table, found = parse(names, options.header_row)
    if table.understood.header_row == 0 and options.header_row is None:
        # A few rows are little to tell a header by, but here its names are known.
        table, found = parse(names, 1)
    if not found.items() <= names.items():
        table, found = parse(found, table.understood.header_row)
    written, features, notes = table.cells, {}, list(table.notes)
    assert written is not None
    tested = [model.columns[index] for index in columns_read(model, surrogates=False)]
    require_columns(tested, found, written.columns)
    for column in read:
        if column.name in found and column.kind in _READ_AS:
            features[column.name] = table.frame[found[column.name]]
        elif column.name in found:
            features[column.name] = _categories(column, written[found[column.name]], options, notes)
    frame = pd.DataFrame(features, index=written.index)
    recipes = dict(table.understood.recipes)
    attach(frame, {name: recipes[found[name]] for name in frame if found[name] in recipes})
    X = encode_for(model, frame, lambda text: notes.append(Note(text, True, "columns")))
    if monitor:  # an unseen category has its note already, so it is not looked for again
        notes += (
            Note(text, True, "drift") for text in monitor.warnings(X, written, of_unseen=False)
        )
    if read and (n_blank := frame.isna().all(axis="columns").sum()):
        text = ngettext(
            "{n} row has no value for any feature that the model uses. It is predicted with every "
            "value missing.",
            "{n} rows have no value for any feature that the model uses. They are predicted with "
            "every value missing.",
            n_blank,
        )
        notes.append(Note(text, True, "blank"))
    return Upload(written, frame, replace(table, notes=tuple(notes)))


def scored_table(
    model: Model,
    upload: Upload,
    progress: Progress = quietly,
    reasons: bool = False,
    reasons_for: str | None = None,
) -> pd.DataFrame:
    """The file's columns, then prediction, its probability, the `DetailColumns` and rule.

    A target that has a unit gets `prediction_with_unit` for people, after the number for programs.
    With `reasons`, each row's main reasons come before the rule. They speak for its predicted
    class, or in every row for the class `reasons_for`.
    """
    # `read_for_model` has already turned the warnings into notes.
    X = encode_for(model, upload.features, warn=lambda text: None)
    details = details_of(model, upload.written.columns)
    found = predict_rows(model, X, range(len(details.probabilities)))
    predicted = found.values
    added: dict[str, Array] = {"prediction": predicted}
    if isinstance(model.target, Classes):
        added["prediction"] = np.array(model.target.names, object)[predicted]
        added["probability"] = found.probability.round(6)
    elif model.target.format.unit:
        distinct, places = np.unique(predicted, return_inverse=True)
        texts = [*map(prediction_writer(model), distinct.tolist())]
        added["prediction_with_unit"] = np.array(texts, object)[places]
    added["rule"] = row_rules(model, X, predicted, part(progress, 0, 0.1) if reasons else progress)
    if isinstance(model, RuleSet):
        rows = model.undecided(X)
        paths = row_rules(model.tree, X[rows], predicted[rows], quietly)
        added["rule"][rows] = [_("undecided by the rules; the tree: {path}", path=p) for p in paths]
    suffix = free_suffix(added, upload.written.columns)
    *first, rule = ((name + suffix, values) for name, values in added.items())
    more = dict(zip(details.probabilities, found.probabilities.round(6).T, strict=True))
    if intervals := model.target.intervals:
        more |= dict(zip(details.interval, intervals.around(predicted, X).T, strict=True))
    if isinstance(model, Tree):
        more[details.leaf] = model.ids[model.main_leaves(X)]
    if reasons:
        labels = predicted if reasons_for is None else _all_of(model, reasons_for, len(X))
        named = main_reasons(model, X, labels, part(progress, 0.1, 1))
        suffix = free_suffix(named, upload.written.columns)
        more |= {name + suffix: texts for name, texts in named.items()}
    return pd.concat([upload.written, pd.DataFrame(dict([*first, *more.items(), rule]))], axis=1)


def _all_of(model: Model, name: str, n_rows: int) -> Array:
    """The index of one class, for every row."""
    if not isinstance(model.target, Classes):
        raise DataError(_("This model predicts a number, so it has no class to give reasons for."))
    if name not in model.target.names:
        names = listing([*map(quote, model.target.names)], 20)
        fault = _(
            "There is no class {name}. The target has {names}.", name=quote(name), names=names
        )
        raise DataError(fault)
    return np.full(n_rows, model.target.names.index(name))


def scored_csv(
    model: Model, upload: Upload, progress: Progress = quietly, reasons: bool = False
) -> bytes:
    return to_csv(scored_table(model, upload, progress, reasons))


def _categories(
    column: Column, cells: pd.Series, options: ReadOptions, notes: list[Note]
) -> pd.Series:
    """Each cell as the model spells it. One that it has never seen is missing, with a warning."""
    merges = options.merge_spellings and column.recipe.merges_spellings
    markers = (*column.recipe.markers, *(options.missing or ()))
    recipe = msgspec.structs.replace(column.recipe, markers=markers, merges_spellings=merges)
    column = replace(column, recipe=recipe)
    match, missing_markers = column.matcher(), column.missing_texts
    codes, distinct = pd.factorize(cells)
    texts = distinct.tolist()
    matched = [match(text) for text in texts]
    unseen = [
        i
        for i, text in enumerate(texts)
        if matched[i] is None and tidy(text).lower() not in missing_markers
    ]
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
