"""Turns the arguments of `dtengine fit` into a table and a `Setup`, or says what is wrong."""

from argparse import Namespace
from dataclasses import replace
from functools import partial

import pandas as pd

from dtengine.cli import options
from dtengine.cli.messages import tell
from dtengine.cli.reading import is_example, read_bytes, read_options
from dtengine.learn.presets import PRESETS, USUAL_ALGORITHM
from dtengine.model.columns import Column
from dtengine.model.rows import find_columns
from dtengine.model.wording import listing
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.runtime.memo import Memo
from dtengine.study import setup_notes
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup
from dtengine.study.target_rule import Above
from dtengine.tables import Table, parse_table, roles
from dtengine.tables.model import quote


def table_from(arguments: Namespace) -> Table:
    data, kinds = read_bytes(arguments.file), tuple(map(tuple, arguments.column_kinds))
    reading = replace(read_options(arguments), kinds=kinds, rows_for_order=TEXTBOOK_ROWS)
    table = parse_table(data, arguments.file, reading)
    # Only now is it known how the table spells the names.
    arguments.column_kinds = tuple((_column_named(name, table.frame), kind) for name, kind in kinds)
    if arguments.column_kinds == kinds:
        return table
    return parse_table(data, arguments.file, replace(reading, kinds=arguments.column_kinds))


def setup_from(frame: pd.DataFrame, arguments: Namespace) -> Setup:
    """The settings that the dashboard would start with, changed by the arguments."""
    _spell_names(arguments, frame)
    memo, algorithm = Memo(), arguments.algorithm or USUAL_ALGORITHM
    choices = Choices(
        arguments.target, arguments.weight, algorithm=algorithm, weight_kind=arguments.weight_kind
    )
    if arguments.group:
        choices = choices.switch_columns([arguments.group], False)
    choices = choices.switch_columns(arguments.use, True).switch_columns(arguments.ignore, False)
    set_up = partial(
        Setup,
        frame,
        memo=memo,
        typed=dict(arguments.column_kinds),
        is_example=is_example(arguments.file),
        group=arguments.group,
    )
    task = arguments.task or (None if arguments.above is None else "classification")
    start, above = set_up(choices), arguments.above
    if isinstance(above, str) and above != "median":
        above = Above.typed(start.target, above, start.unit).value
    choices = choices.but_about(start.target, task=task, above=above)
    setup = set_up(options.with_settings(set_up(choices), arguments))
    _check(setup, arguments)
    _tell_starting_choices(setup)
    return setup


def _spell_names(arguments: Namespace, frame: pd.DataFrame) -> None:
    """Respell each column's name in the arguments as the table spells it."""
    for option in "target", "weight", "group", "date_column":
        if name := getattr(arguments, option, None):
            setattr(arguments, option, _column_named(name, frame))
    for option in "use", "ignore", "increasing", "decreasing":
        names = [_column_named(name, frame) for name in getattr(arguments, option)]
        setattr(arguments, option, names)


def _column_named(name: str, frame: pd.DataFrame) -> str:
    """Capital letters do not matter, just as when a file is scored."""
    if found := find_columns([Column(name)], frame.columns):
        return found[name]
    names = listing([*map(quote, frame.columns)], 20)
    message = N_("There is no column {name}. The table has {names}.")
    raise DataError(_(message, name=quote(name), names=names))


def _check(setup: Setup, arguments: Namespace) -> None:
    """The page falls back on another choice where one does not apply. Here that is an error."""
    setup.check()
    if arguments.group == setup.target:
        raise DataError(_("--group takes a column that is not the target."))
    if arguments.weight and not setup.problem.weight:
        raise DataError(_("--weight takes a column of numbers that is not the target."))
    if arguments.weight_kind and not setup.problem.weight:
        raise DataError(_("--weight-kind needs a column of weights: pass --weight too."))
    if arguments.above is not None and not setup.problem.above:
        raise DataError(
            _("--above turns a numeric target into two classes, so the target must hold numbers.")
        )
    if arguments.task not in (None, setup.task):
        raise DataError(
            _("For regression, {target} should hold numbers.", target=quote(setup.target))
        )
    if setup.algorithm != setup.choices.algorithm:
        raise DataError(_unsuited(setup.choices.algorithm, setup))
    options.check_used(setup, arguments)
    if not setup.problem.columns:
        off = listing(setup_notes.switched_off(setup), 10)
        remedy = _("Switch one on with --use: {columns}.", columns=off) if off else ""
        raise DataError(f"{_('There is no feature to split on.')} {remedy}".strip())


def _tell_starting_choices(setup: Setup) -> None:
    if off := listing(setup_notes.switched_off(setup), 10):
        tell(_("Switched off, unless named by --use: {columns}.", columns=off))
    if weight_note := setup_notes.weight_note(setup):
        tell(f"{weight_note} {_('Pass --no-weight to count every row once.')}")
    for note in setup.advice.notes(setup.problem.balanced):
        tell(note)


def _unsuited(algorithm: str, setup: Setup) -> str:
    """The message for an algorithm that cannot predict this kind of target."""
    [task] = PRESETS[algorithm].tasks
    message = N_(
        "'{algorithm}' is for classification, but {target} is treated as a numeric target."
    )
    if task == "regression":
        message = N_(
            "'{algorithm}' is for regression, but the values of {target} are treated as classes."
        )
    remedy = N_("Use --algorithm {others} or {last}.")
    if roles.is_numeric(setup.frame[setup.target]):
        remedy = N_("Use --algorithm {others} or {last}, or --task {task}.")
    *others, last = setup.algorithms
    message = _(message, algorithm=algorithm, target=quote(setup.target))
    return f"{message} {_(remedy, others=listing(others), last=last, task=task)}"
