"""The Segments tab's section on how often each split is chosen again on resampled training rows.

`dtengine.evaluate.stability` does the resampling.
"""

from functools import partial

from dtengine.draw.text import shorten
from dtengine.evaluate.stability import resample_count, stability_of
from dtengine.explain.rules import merge, steps_to
from dtengine.model import split_wording, wording
from dtengine.model.nodes import IntervalSplit, Node, ThresholdSplit
from dtengine.runtime.budget import claim
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import Progress, part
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
    with working(_("Regrowing on resamples…")) as progress:
        rows = [
            _row(space, node, part(progress, done / len(nodes), (done + 1) / len(nodes)))
            for done, node in enumerate(nodes)
        ]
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


def _row(space: Workspace, node: Node, progress: Progress) -> list[str]:
    trainer = space.fit.trainer
    compute = partial(stability_of, node, trainer.data, trainer.growth, trainer.seed, progress)
    # Pruning and the cut-off give other trees, in which a node has the same rows.
    path = tuple((tuple(above.splits), above.branch) for above in node.path)
    found = space.memo.get(
        "stability", (trainer.growth, len(trainer.data), path), compute, KEPT_NODES
    )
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
