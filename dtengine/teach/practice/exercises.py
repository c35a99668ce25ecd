"""Makes an exercise: a small table that is fixed by a seed and free of ties, or a teacher's own.

Teachers' links hold only the seed, so every number and step that decides a table is part of the
link's format. That is why the draws come from SHAKE-256, which no library's release can change.
"""

import hashlib
import itertools
import math
from dataclasses import dataclass, replace
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.store.practice import Kind, Practice, Scored, Size
from dtengine.teach.practice.growing import ExerciseNode, Method, Rows, grow, merit_of
from dtengine.teach.practice.pruning import Subtree, by_complexity, by_validation
from dtengine.teach.practice.table import ExerciseColumn, ExerciseTable, Row, own_table

COLOUR = ExerciseColumn(N_("colour"), (N_("red"), N_("green"), N_("yellow")))
SHAPE = ExerciseColumn(N_("shape"), (N_("round"), N_("long"), N_("flat")))
SKIN = ExerciseColumn(N_("skin"), (N_("smooth"), N_("rough")))
FLESH = ExerciseColumn(N_("flesh"), (N_("firm"), N_("soft")))
SCENT = ExerciseColumn(N_("scent"), (N_("strong"), N_("faint"), N_("absent")))
WIDTH, LENGTH = ExerciseColumn(N_("width")), ExerciseColumn(N_("length"))
SWEET, PRICE = ExerciseColumn(N_("sweet"), (N_("yes"), N_("no"))), ExerciseColumn(N_("price"))
THREE, FOUR = (COLOUR, SHAPE, SKIN), (COLOUR, SHAPE, SKIN, FLESH)


class Shape(NamedTuple):
    n_rows: int  # for training
    features: tuple[ExerciseColumn, ...]
    n_splits: int


def _sizes(small: Shape, medium: Shape, large: Shape) -> dict[Size, Shape]:
    return {"small": small, "medium": medium, "large": large}


SHAPES: dict[Kind, dict[Size, Shape]] = {
    "multiway": _sizes(Shape(8, THREE, 2), Shape(12, FOUR, 3), Shape(16, (*FOUR, SCENT), 4)),
    "thresholds": _sizes(
        Shape(7, (WIDTH,), 2), Shape(9, (WIDTH,), 3), Shape(10, (WIDTH, LENGTH), 3)
    ),
    "two_way": _sizes(Shape(8, THREE, 2), Shape(10, THREE, 3), Shape(12, FOUR, 4)),
    "regression": _sizes(Shape(6, (WIDTH,), 3), Shape(8, (WIDTH,), 3), Shape(10, (WIDTH,), 3)),
    "validation": _sizes(Shape(11, FOUR, 2), Shape(15, FOUR, 3), Shape(19, FOUR, 4)),
    "complexity": _sizes(Shape(15, FOUR, 3), Shape(19, FOUR, 4), Shape(23, FOUR, 5)),
}
PRUNING = "validation", "complexity"  # the kinds that give the student a grown tree
CHOOSES_CRITERION = "multiway", "thresholds"
N_VALIDATION_ROWS = 8
VALIDATION_ATTEMPTS = 20  # for each tree, since some trees have a tie on any validation set
REGRESSION_DEPTH = 2
NUMBERS, PRICES = range(20, 100, 2), range(1, 17)  # even, so that each midpoint is a whole number
# The best split must lead by this much, so that the lead shows at two decimals. It is not a round
# number, because a difference of two Gini values could equal one exactly.
LEAD = math.pi / 150


@dataclass(frozen=True)
class Exercise:
    kind: Kind
    method: Method
    tree: Subtree  # as it is grown
    validation: Rows = ()

    @property
    def table(self) -> ExerciseTable:
        return self.tree.table


def exercise_of(practice: Practice) -> Exercise:
    """Raises DataError if a teacher's table does not make an exercise."""
    criterion = practice.criterion if practice.kind in CHOOSES_CRITERION else "gain"
    if practice.table:
        return _from_own_table(practice.table, practice.kind, criterion, practice.n_validation)
    return exercise(practice.seed, practice.variant, criterion, practice.size, practice.kind)


def _method(kind: Kind, criterion: Scored) -> Method:
    if kind == "regression":
        return Method("squared_error", is_two_way=True, max_depth=REGRESSION_DEPTH)
    return Method("gini", is_two_way=True) if kind == "two_way" else Method(criterion)


def _from_own_table(stored: str, kind: Kind, criterion: Scored, n_validation: int) -> Exercise:
    table, method = own_table(stored, kind), _method(kind, criterion)
    rows = tuple(range(len(table.rows)))
    n_training = len(rows) - n_validation if kind == "validation" else len(rows)
    if n_training < 2:
        raise DataError(_("The validation set leaves too few rows for training."))
    tree = Subtree(table, tuple(grow(table, rows[:n_training], method)))
    if not tree.splits:
        raise DataError(
            _(
                "This table gives no split: its training rows all have the same target or the "
                "same features."
            )
        )
    return Exercise(kind, method, tree, rows[n_training:])


@lru_cache(maxsize=512)
def exercise(
    seed: int, variant: int, criterion: Scored, size: Size, kind: Kind = "multiway"
) -> Exercise:
    """Draw tables from the seed until one has a tree of the right size that is unambiguous."""
    shape, method = SHAPES[kind][size], _method(kind, criterion)
    name = f"{seed} {variant} {criterion} {size}" + ("" if kind == "multiway" else f" {kind}")
    if kind in PRUNING:  # stopping early leaves errors in the leaves, as in an exam's tree
        method = method._replace(max_splits=shape.n_splits)
    columns = *shape.features, PRICE if kind == "regression" else SWEET
    attempts = itertools.count()
    while True:
        attempt = f"{name} {next(attempts)}"
        table = ExerciseTable(columns, _draw_rows(attempt, columns, shape.n_rows))
        if tree := _clear_tree(table, kind, method, shape.n_splits):
            found: Exercise | None = Exercise(kind, method, tree)
            if kind == "validation":
                found = _with_validation_set(Exercise(kind, method, tree), attempt)
            if found:
                return found


def _draw_rows(name: str, columns: tuple[ExerciseColumn, ...], n_rows: int) -> tuple[Row, ...]:
    """No two rows have the same categories, and no two have the same value of a number."""
    *features, target = columns
    outcomes = range(len(target.categories)) if target.categories else PRICES
    pools: list[list[Row]] = [[(number,) for number in NUMBERS] for _feature in features]
    if features[0].categories:
        pools = [list(itertools.product(*(range(len(each.categories)) for each in features)))]
    draws = iter(hashlib.shake_256(name.encode()).digest((len(pools) + 1) * n_rows))
    rows = []
    for _row in range(n_rows):
        values = [value for pool in pools for value in pool.pop(next(draws) % len(pool))]
        rows.append((*values, outcomes[next(draws) % len(outcomes)]))
    return tuple(rows)


def _clear_tree(table: ExerciseTable, kind: Kind, method: Method, n_splits: int) -> Subtree | None:
    """Grow the tree, or return None if its size is wrong or textbooks could disagree on it."""
    nodes, n_made = [], 0
    for node in grow(table, tuple(range(len(table.rows))), method):
        nodes.append(node)
        n_made += bool(node.options)
        if n_made > n_splits or not _is_clear(table, node, kind, method.criterion):
            return None
    tree = Subtree(table, tuple(nodes))
    return tree if n_made == n_splits and _shows_its_point(tree, kind) else None


def _is_clear(table: ExerciseTable, node: ExerciseNode, kind: Kind, criterion: str) -> bool:
    """Textbooks disagree on ties, on empty branches, and on a node with only one split left."""
    if kind == "validation" and len(set(table.class_counts(node.rows))) == 1:
        return False
    if not node.options:
        return True
    if kind != "two_way" and len(node.split.parts) < len(
        table.columns[node.split.column].categories
    ):
        return False
    if kind in PRUNING:  # the tree is given, so it does not matter how its splits were chosen
        return True
    if len(node.options) < 2:
        return False
    best, second = sorted(node.merits, reverse=True)[:2]
    if best - second <= LEAD:
        return False
    # Its gain is above the average too, so that C4.5's filter changes nothing.
    plain = "gain" if criterion == "gain_ratio" else criterion
    gains = [merit_of(table, option, plain) for option in node.options]
    return gains[node.best[0]] > fmean(gains) + LEAD / 10


def _shows_its_point(tree: Subtree, kind: Kind) -> bool:
    if kind == "two_way":  # some split has to put two categories together
        return any(len(group) > 1 for node in tree.splits for group in node.split.groups)
    if kind == "complexity":
        stages = list(by_complexity(tree))
        has_no_tie = all(len(stage.weakest_links) == 1 for stage in stages)
        return len(stages) > 1 and has_no_tie and tree.link_strength(tree.weakest_links[0]) > 0
    return True


def _with_validation_set(given: Exercise, name: str) -> Exercise | None:
    """Add rows on which some splits are pruned and some are kept, and no decision is a tie."""
    table = given.table
    rows = tuple(range(len(table.rows), len(table.rows) + N_VALIDATION_ROWS))
    for attempt in range(VALIDATION_ATTEMPTS):
        more = _draw_rows(f"{name} validation {attempt}", table.columns, N_VALIDATION_ROWS)
        tree = replace(given.tree, table=replace(table, rows=table.rows + more))
        gains = [gained for _tree, _node, gained in by_validation(tree, rows)]
        if all(gains) and min(gains) < 0 < max(gains):
            return replace(given, tree=tree, validation=rows)
    return None
