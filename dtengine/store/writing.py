"""Writes trees as the text of a model file, and estimates how long that text will be.

A large tree is packed, one stretch of its nodes at a time. So only the text of one tree is ever in
memory, besides what the caller keeps.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from dtengine.model.conditions import INTERVALS, MULTIWAY, NONE, SUBSET, offsets
from dtengine.model.tree import Tree
from dtengine.runtime.compiled import Array
from dtengine.runtime.progress import checkpoint
from dtengine.store.schema import ConditionsRecord, NodesRecord
from dtengine.store.tree_lists import packed_blocks, plain_text

NUMBERS_PER_NODE = 10  # roughly, besides its `stats`
MAX_PLAIN_NUMBERS = 10_000  # a smaller tree stays readable
NUMBERS_AT_ONCE = 65_536
N_SAMPLES = 16  # stretches, from which a file's size is estimated


class Tally(NamedTuple):
    """What the limits on a model file count, in a whole file or in a part of one."""

    n_bytes: float = 0
    n_commas: float = 0
    n_brackets: float = 0
    n_packed_numbers: float = 0

    @classmethod
    def of(cls, *texts: bytes | bytearray) -> "Tally":
        commas, lists, objects = (sum(text.count(mark) for text in texts) for mark in b",[{")
        return cls(sum(map(len, texts)), commas, lists + objects)

    def plus(self, other: "Tally", times: float = 1) -> "Tally":
        return Tally(*(own + times * more for own, more in zip(self, other, strict=True)))


class TreeText(NamedTuple):
    pieces: list[bytes]
    tally: Tally


def text_of(tree: Tree) -> TreeText:
    """All of a tree but its columns and target, which several trees may share."""
    return _text_of(tree, [_stretch(tree, number) for number in range(_n_stretches(tree))])


def estimate(trees: Sequence[Tree]) -> Tally:
    """The size of the trees' text, from a sample of stretches. It is exact for a few
    small trees.
    """
    firsts = offsets(np.array([*map(_n_stretches, trees)]))
    count = int(firsts[-1])
    picks = np.random.default_rng(0).choice(count, min(N_SAMPLES, count), replace=False)
    sampled, n_nodes = Tally(), 0
    for pick in picks.tolist():
        index = int(firsts.searchsorted(pick, side="right")) - 1
        nodes = _stretch(trees[index], pick - int(firsts[index]))
        sampled = sampled.plus(_text_of(trees[index], [nodes]).tally)
        n_nodes += nodes.stop - nodes.start
    whole = Tally().plus(sampled, sum(map(len, trees)) / n_nodes)
    # Brackets go by the tree, not by the node.
    return whole._replace(n_brackets=sampled.n_brackets / len(picks) * len(trees))


def _numbers_in(tree: Tree) -> int:
    return len(tree) * NUMBERS_PER_NODE + tree.stats.size


def _n_stretches(tree: Tree) -> int:
    return min(math.ceil(_numbers_in(tree) / NUMBERS_AT_ONCE), len(tree))


def _stretch(tree: Tree, number: int) -> slice:
    count = _n_stretches(tree)
    return slice(len(tree) * number // count, len(tree) * (number + 1) // count)


def _text_of(tree: Tree, stretches: list[slice]) -> TreeText:
    is_packed = _numbers_in(tree) > MAX_PLAIN_NUMBERS
    parts, lengths = defaultdict[str, list[bytes]](list), defaultdict[str, int](int)
    has_own_rows = has_missing_sides = False
    for nodes in stretches:
        checkpoint()
        lists = _lists_of(tree, nodes)
        has_own_rows |= not np.array_equal(tree.n_rows[nodes], tree.size[nodes])
        has_missing_sides |= bool((lists["gap_side"] != NONE).any())
        for name, values in lists.items():
            parts[name] += packed_blocks(name, values) if is_packed else [plain_text(name, values)]
            lengths[name] += len(values)
    if not has_missing_sides:
        del parts["gap_side"]
    if not has_own_rows:
        del parts["n_rows"]

    def record(names: Sequence[str]) -> Iterator[bytes]:
        for place, name in enumerate(name for name in names if name in parts):
            yield b'%s"%s":' % (b"," if place else b"{", name.encode())
            yield from _as_string(parts[name]) if is_packed else parts[name]
        if "n_rows" in names and np.isnan(tree.n_rows[0]):
            yield b',"n_rows":null'
        yield b"}"

    pieces = [
        b'{"blends":%s,"nodes":' % (b"true" if tree.is_fractional else b"false"),
        *record(NodesRecord.__struct_fields__),
        b',"conditions":',
        *record(ConditionsRecord.__struct_fields__),
        *_constraints_of(tree),
        b"}",
    ]
    n_packed = sum(lengths[name] for name in parts) if is_packed else 0
    return TreeText(pieces, Tally.of(*pieces)._replace(n_packed_numbers=n_packed))


def _constraints_of(tree: Tree) -> Iterator[bytes]:
    for name, direction in (b"increasing", 1), (b"decreasing", -1):
        if columns := [b"%d" % at for at, own in enumerate(tree.directions) if own == direction]:
            yield b',"%s":[%s]' % (name, b",".join(columns))


def _as_string(blocks: list[bytes]) -> Iterator[bytes]:
    yield b'"'
    for place, block in enumerate(blocks):
        yield from (b" ", block) if place else (block,)
    yield b'"'


def _lists_of(tree: Tree, nodes: slice) -> dict[str, Array]:
    """What a stretch of the nodes adds to each list of `nodes` and of `conditions`."""
    is_split = tree.condition[nodes] != NONE
    conditions, starts = tree.conditions.chains(tree.condition[nodes][is_split])
    n_conditions = np.zeros(len(is_split), int)
    n_conditions[is_split] = np.diff(starts)
    has_threshold = ~np.isin(conditions.kind, (MULTIWAY, SUBSET, INTERVALS))
    lists = {
        "id": tree.ids[nodes],
        "parent": tree.parent[nodes],
        "branch": np.where(tree.parent[nodes] == NONE, 0, tree.branch[nodes]),
        "n_conditions": n_conditions,
        "share": tree.share[nodes],
        "stats": tree.stats[nodes].ravel(),
        "size": tree.size[nodes],
        "gain": np.where(is_split, tree.gain[nodes], 0.0),
        "is_edited": tree.is_edited[nodes],
        "kind": conditions.kind,
        "column": conditions.column,
        "threshold": np.where(has_threshold, conditions.threshold, 0.0),
        "n_codes": np.diff(conditions.start),
        "codes": conditions.codes,
        "sides": conditions.sides,
        "coefficients": conditions.coefficients,
        "gap_side": conditions.gap_side,
    }
    return lists if np.isnan(tree.n_rows[0]) else lists | {"n_rows": tree.n_rows[nodes]}
