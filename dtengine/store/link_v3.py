"""Converts a link of version 3 or earlier to version 4."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from dtengine.runtime.errors import DataError
from dtengine.store.link_guesses import guesses_for
from dtengine.study.choices import Choices, Guesses
from dtengine.tables import ReadOptions, parse_table
from dtengine.tables.values.order import known_order


def migrate(choices: Choices) -> Choices:
    """Keeps two older behaviours.

    A split made by hand never gave missing values a branch of their own. And costs were stored as
    multiples of the class weights, which `Setup` works out once it has the table.
    """
    for target, about in choices.by_target.items():
        edits = {
            algorithm: tuple(replace(edit, missing_branch=False) for edit in edits)
            for algorithm, edits in about.edits.items()
        }
        choices = choices.but_about(target, edits=edits, weights_multiply_costs=bool(about.costs))
    return choices


def as_it_was_read(table: str, reading: ReadOptions) -> tuple[ReadOptions, Guesses | None]:
    """Spells out what was guessed of a link's table, so that no later guess changes its tree."""
    reading, kinds = replace(reading, verbatim=True), dict(reading.kinds)
    orders = tuple(each for each in reading.orders if kinds.get(each[0]) in (None, "ordered"))
    try:
        frame = parse_table(table, options=replace(reading, orders=orders)).frame
    except DataError:
        return reading, None  # the page will say why
    unordered = [n for n in frame if kinds.get(n) == "ordered" and n not in dict(reading.orders)]
    orders = (*reading.orders, *((name, _order(frame[name])) for name in unordered))
    return replace(reading, orders=orders), guesses_for(frame)


def _order(column: pd.Series) -> tuple[str, ...]:
    """A well-known scale, or else by the first digits of each value."""

    def leading_number(text: str) -> tuple[float, int]:
        found = re.search(r"((?<!\w)-)?\d+(\.\d+)?", text)
        side = text.startswith((">", "≥")) - text.startswith(("<", "≤"))
        return (float(found[0]), side) if found else (np.inf, 0)

    met = list(column.dropna().unique())
    return known_order(pa.array(met, pa.string())) or tuple(sorted(met, key=leading_number))


def as_it_was_fitted(choices: Choices) -> Choices:
    """For a link from before folds followed the dates and row weights had a kind."""
    if choices.weight:
        choices = choices.but(weight_kind="reference")
    if starts := choices.starts:
        balanced = choices.about(starts.target).balanced
        has_tests = not starts.algorithms.keys().isdisjoint(("ctree", "chaid"))
        if has_tests and (starts.balanced if balanced is None else balanced):
            choices = choices.but(weight_kind="with_class_weights")
    if choices.settings.get("scoring") == "latest":
        choices = choices.but(settings=choices.settings | {"in_time_order": False})
    return choices
