"""Converts between a scorecard and its record in a model file.

The file holds the card as it is printed. Its trees are made again from the lines when it is read.
"""

import numpy as np

from dtengine.model.columns import Column
from dtengine.model.scorecard import MAX_CLASSES, Scorecard, link_for
from dtengine.model.targets import Classes, Target
from dtengine.model.term_trees import Line
from dtengine.model.terms import Condition, Slope, Term
from dtengine.runtime.language import _
from dtengine.store.schema import (
    CardConditionRecord,
    CardLineRecord,
    CardRecord,
    SlopeRecord,
    TypicalValueRecord,
)
from dtengine.store.trees import END_OF_MOMENTS, FIRST_MOMENT
from dtengine.store.values import require, require_length


def store_card(card: Scorecard) -> CardRecord:
    lines = [
        CardLineRecord(
            [CardConditionRecord(*condition) for condition in line.term.conditions],
            line.term.slope and SlopeRecord(*line.term.slope),
            *line[1:],
        )
        for line in card.lines
    ]
    typical = [TypicalValueRecord(*each) for each in card.typical.items()]
    return CardRecord(card.start, card.n_rows, lines, typical)


def read_card(record: CardRecord, columns: tuple[Column, ...], target: Target) -> Scorecard:
    width = target.width if link_for(target) == "softmax" else 1
    require(width <= MAX_CLASSES, _("the kind of model suits another target"))
    require_length(width, record, "start")
    lines = [_read_line(line, columns, width) for line in record.lines]
    if isinstance(target, Classes):
        points = np.array([record.start, *(line.points for line in lines)])
        is_whole = (points == points.round()) & (np.abs(points) < 1e15)
        require(is_whole, _("'{key}' holds a number out of range", key="points"))
    typical = {each.column: each.value for each in record.typical}
    for index, value in typical.items():
        is_valid = index < len(columns) and _is_value_of(columns[index], value)
        require(is_valid, _("'{key}' holds a number out of range", key="typical"))
    return Scorecard.of(columns, target, record.start, lines, record.rows, typical)


def _is_value_of(column: Column, value: float) -> bool:
    if column.kind in ("date", "time"):
        return FIRST_MOMENT <= value < END_OF_MOMENTS
    return column.kind == "number" or value in range(len(column.categories))


def _read_line(record: CardLineRecord, columns: tuple[Column, ...], width: int) -> Line:
    conditions = (Condition(c.column, c.relation, c.threshold, c.codes) for c in record.conditions)
    slope = None
    if stored := record.slope:
        slope = Slope(stored.column, stored.start, stored.end, stored.unit)
    term = Term(tuple(conditions), slope)
    require(1 <= len(term.parts) <= 2, _("'{key}' has the wrong length", key="conditions"))
    require_length(width, record, "points")
    require_length(len(term.conditions) + (3 if slope else 1), record, "shares")
    for part in term.parts:
        require(part.column < len(columns), _("'{key}' holds a number out of range", key="column"))
        require(_suits(part, columns[part.column]), _("a condition does not suit its column"))
    return Line(term, record.points, record.rows, record.shares, record.centre, record.spread)


def _suits(part: Condition | Slope, column: Column) -> bool:
    if isinstance(part, Slope):
        return column.kind == "number" and part.start != part.end
    if part.relation == "missing":
        return column.kind != "category" or bool(column.categories)
    if part.relation == "among":
        return bool(part.codes) and max(part.codes) < len(column.categories)
    if column.kind == "ordered":
        return 0 <= part.threshold < len(column.categories)
    if column.kind in ("date", "time"):
        return FIRST_MOMENT <= part.threshold < END_OF_MOMENTS
    return column.kind == "number"
