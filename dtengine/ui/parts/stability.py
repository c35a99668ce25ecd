"""The Segments tab's section on how often each split is chosen again on resampled training rows.

`dtengine.evaluate.stability` does the resampling.
"""

from collections.abc import Hashable

from cachetools import LRUCache

from dtengine.draw.text import shorten
from dtengine.evaluate.stability import Stability, resample_count, stabilities_of
from dtengine.explain.rules import merge, steps_to
from dtengine.model import split_wording, wording
from dtengine.model.nodes import IntervalSplit, Node, ThresholdSplit
from dtengine.runtime.budget import claim
from dtengine.runtime.equality import kinds_in
from dtengine.runtime.language import _, count
from dtengine.study.footprint import bytes_for_rows
from dtengine.ui.parts.canvas import Canvas
from dtengine.ui.shell import markup
from dtengine.ui.shell.workspace import Workspace, working

KEPT_NODES = 200


def show(space: Workspace, picture: Canvas) -> None:
    nodes = [node for node in picture.view.nodes if node.split]
    if not nodes:
        markup.say(_("The picture has no split to check."))
        return
    data = space.fit.trainer.data
    remedy = _("Use a sample of the rows, or switch some features off.")
    claim("resample", bytes_for_rows(*data.X.shape) / 2, remedy)
    rows = [*map(_row, nodes, _measure(space, nodes))]
    header = (
        _("Split"),
        _("Under"),
        _("Rows"),
        _("Feature chosen"),
        _("Spread"),
        _("Chosen instead"),
    )
    markup.table(header, rows, n_labels=2)
    markup.note(
        _(
            "Each split in the picture was chosen again on {n} resamples of the training set, "
            "with the splits above it kept. The spread is the middle 90% of the thresholds. A "
            "feature may be chosen rarely only because another one carries almost the same "
            "information.",
            n=resample_count(data),
        )
    )


def _measure(space: Workspace, nodes: list[Node]) -> list[Stability]:
    """Only the splits that no earlier picture had are measured."""
    trainer = space.fit.trainer
    kept: LRUCache[Hashable, Stability] = space.memo.get(
        "stability", (), lambda: LRUCache(KEPT_NODES)
    )

    def key_of(node: Node) -> Hashable:
        """Pruning and the cut-off give other trees, in which a node has the same rows."""
        path = tuple((tuple(above.splits), above.branch) for above in node.path)
        return trainer.growth, kinds_in(trainer.growth), len(trainer.data), path

    found = {node: kept[key] for node in nodes if (key := key_of(node)) in kept}
    if new := [node for node in nodes if node not in found]:
        with working(_("Regrowing on resamples…")) as progress:
            measured = stabilities_of(new, trainer.data, trainer.growth, trainer.seed, progress)
        for node, stability in zip(new, measured, strict=True):
            found[node] = kept[key_of(node)] = stability
    return [found[node] for node in nodes]


def _row(node: Node, found: Stability) -> list[str]:
    name = found.split.column.name
    if isinstance(found.split, ThresholdSplit):
        name += f" {split_wording.branch_text(found.split, 0)}"
    elif isinstance(found.split, IntervalSplit) and found.split.cuts:
        cuts = (ThresholdSplit(found.split.column, cut) for cut in found.split.cuts)
        values = "; ".join(split_wording.comparison(cut, True)[1] for cut in cuts)
        name = _("{column} at {cuts}", column=name, cuts=values)
    rival = found.rival
    return [
        _("{split} (by hand)", split=name) if node.tree.is_edited[node.index] else name,
        wording.all_of(merge(steps_to(node)[-1:], most=3)) or "–",
        count(node.amount.rows),
        wording.percent(found.share, ".0f"),
        found.spread_text,
        f"{shorten(rival[0], 16)} {wording.percent(rival[1], '.0f')}" if rival else "–",
    ]
