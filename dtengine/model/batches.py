"""Routes many rows through one tree, in batches of bounded size and on several threads.

`shortcuts` takes most rows to their leaves, and `routing.walk` follows those that must be divided.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import TypeVar

import numpy as np

from dtengine.model.routing import LeafAssignments, by_feature, walk
from dtengine.model.shortcuts import Shortcuts, room_for_moving_rows, run_ahead
from dtengine.runtime.compiled import FloatArray
from dtengine.runtime.threads import WORTH_THREADS, parallel_map

Result = TypeVar("Result")

ROWS_AT_ONCE = 16_000


def route_in_batches(
    tree: Shortcuts, function: Callable[[LeafAssignments], Result], X: FloatArray
) -> list[Result]:
    """What `function` makes of each batch's leaf assignments, in the order of the rows."""
    route = partial(_assignments, tree, by_feature(X))
    if len(X) <= ROWS_AT_ONCE:
        return [*map(function, route(0, len(X)))] if len(X) else []
    # An even number of equal batches. It does not depend on the threads, so neither does a sum.
    n_batches = 2 * -(-len(X) // (2 * ROWS_AT_ONCE))
    spans = [*pairwise(len(X) * batch // n_batches for batch in range(n_batches + 1))]
    done = parallel_map(lambda span: [*map(function, route(*span))], spans, WORTH_THREADS)
    return [result for results in done for result in results]


def _assignments(tree: Shortcuts, X: FloatArray, row: int, end: int) -> Iterator[LeafAssignments]:
    """Of the rows from `row` to `end`. If they are divided, it may take several batches."""
    rows, reached = np.arange(row, end), np.zeros(end - row, np.int64)
    if run_ahead(tree, X, rows, reached, room_for_moving_rows()):
        yield LeafAssignments(rows, reached, np.ones(end - row))
        return
    room = 2 * len(reached) + len(tree.share)
    while row < end:
        out, rest = LeafAssignments.with_room(room), reached[row - end :]
        row, count = walk(tree.routes, tree.conditions, tree.share, X, row, rest, out)
        yield LeafAssignments(out.rows[:count], out.nodes[:count], out.fractions[:count])
