"""Writes the short dtengine program that reads a study's table and fits the same model again.

The dashboard shows it, so that a person can carry on in Python from what they have clicked.
"""

from dataclasses import fields
from typing import Any

from dtengine.learn.edits import Edit
from dtengine.study.choices import DECLARED
from dtengine.study.division import first_test_date
from dtengine.study.study import Study
from dtengine.tables import ReadOptions
from dtengine.tables.recipe import recipes_of
from dtengine.tables.roles import is_numeric
from dtengine.tables.units import is_unusual


def rebuilding_code(
    study: Study,
    estimator: Any,
    file_name: str,
    options: ReadOptions,
    as_categories: tuple[str, ...] = (),
) -> str:
    problem, holdout, frame = study.problem, study.holdout, study.frame
    reading = {field.name: getattr(options, field.name) for field in fields(options)}
    for name in "recipes", "roles", "labels":  # these come from a link, and change no split
        del reading[name]
    recipes = recipes_of(frame).items()
    reading["units"] = {name: each.unit for name, each in recipes if is_unusual(each.unit)} or None
    if len(frame) >= options.rows_for_order or frame.select_dtypes("str").empty:
        del reading["rows_for_order"]
    lines = [
        "import dtengine",
        "",
        f"table = {_call('read_table', reading, vars(ReadOptions()), file_name)}",
    ]
    target, is_grouped = f"[{problem.target!r}]", study.groups is not None
    if is_grouped:
        lines.append("copies = dtengine.find_copies(table)")
    if above := problem.above:
        if above.is_median:
            lines.append(f"# {above.value!r} is the median of the training set.")
        lines.append(f"classes = table{target}.gt({above.value!r}).map({above.names!r})")
        lines.append(f"table{target} = classes.where(table{target}.notna())")
    is_fractional = (
        frame[problem.target].dtype.kind == "f" and (frame[problem.target].dropna() % 1).any()
    )
    categorical = list(as_categories)
    if problem.task == "classification" and is_fractional:
        categorical.append(problem.target)
    for name in categorical:
        lines.append(f"table[{name!r}] = table[{name!r}].astype('category')")

    tests_on_last_rows = holdout.scoring == "last"
    lines.append(f"train = table[:-{holdout.last_rows}]" if tests_on_last_rows else "train = table")
    if frame[problem.target].isna().any():
        lines.append(f"train = train[train{target}.notna()]")
    if problem.weight:
        lines.append(f"train = train[train[{problem.weight!r}] > 0]")
    if len(picked := study.picked_validation_rows):
        lines += [
            f"validation = table.loc[{picked.tolist()}]",
            "train = train.drop(index=validation.index)",
        ]
    if holdout.scoring == "picked":
        lines.append(f"train = train.drop(index={study.test_rows.tolist()})")
    if holdout.scoring == "latest":
        first = first_test_date(frame, holdout).isoformat()
        lines.append(f"train = train[~(train[{holdout.date_column!r}] >= {first!r})]")
    if len(study.division.unused):
        lines.append("train = train[~copies[train.index].isin(copies.drop(train.index))]")
    groups = ", groups=copies[train.index]" if is_grouped else ""
    if holdout.scoring == "random":
        # Numbers may be classes or not, and the visitor may have overruled the guess.
        is_plain = problem.is_stratified and not is_numeric(frame[problem.target])
        stratify = "" if is_plain else f", stratify={problem.is_stratified}"
        lines.append(
            f"train = train[~dtengine.draw_test_rows(train{target}, {holdout.test_share}, "
            f"seed={holdout.seed}{stratify}{groups})]"
        )

    def arguments(rows: str) -> str:
        weights = f", {rows}[{problem.weight!r}]" if problem.weight else ""
        return f"{rows}[columns], {rows}{target}{weights}"

    given, kind = estimator.get_params(), type(estimator)
    validates = given.get("validation_pruning") or given.get("early_stopping_rounds")
    is_passed = len(picked) and (validates or given.get("budget") is not None)
    validation = f", validation=({arguments('validation')})" if is_passed else ""
    times = f", times=train[{holdout.date_column!r}]" if holdout.follows_time else ""
    usual = kind().get_params()
    if len(picked) or not validates:
        given["validation_fraction"] = usual.get("validation_fraction")
    lines += [
        f"columns = {list(problem.columns)!r}",
        f"model = {_call(kind.__name__, given, usual)}",
        f"model.fit({arguments('train')}{validation}{groups}{times})",
        "print(model.export_text())",
    ]
    return "\n".join(lines) + "\n"


def _call(name: str, given: dict[str, Any], usual: dict[str, Any], *positional: str) -> str:
    changed = {key: value for key, value in given.items() if _differs(key, value, usual.get(key))}
    named = [f"{key}={_literal(value)}" for key, value in changed.items()]
    return f"dtengine.{name}({', '.join([*map(repr, positional), *named])})"


def _differs(parameter: str, value: Any, usual: Any) -> bool:
    setting = next((each for each in DECLARED.values() if each.parameter == parameter), None)
    return not setting.means_the_same(value, usual) if setting else value != usual


def _literal(value: Any) -> str:
    if isinstance(value, tuple) and value and isinstance(value[0], Edit):
        return f"[{', '.join(f'dtengine.{edit!r}' for edit in value)}]"
    return repr(value)
