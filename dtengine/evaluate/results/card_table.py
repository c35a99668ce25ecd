"""A scorecard's lines, and its scale from total to probability, as tables of results."""

import numpy as np

from dtengine.evaluate.results.table import COUNT, PERCENTAGE, ResultColumn, ResultTable, Style
from dtengine.model.scorecard import POINTS_TO_DOUBLE, Scorecard, points_text
from dtengine.model.targets import Classes
from dtengine.runtime.language import _

POINTS = Style(points_text, "+General;-General;0")


def card_table(card: Scorecard, most: int | None = None) -> ResultTable:
    """The starting points, and then each line. `most` shortens long lists of categories."""
    conditions = [line.term.text(card.columns, most) for line in card.lines]
    points, keys = np.vstack([card.start, card.points]), ["points"]
    if isinstance(card.target, Classes):
        points = points.astype(np.int64)
        if card.link == "softmax":
            keys = [f"points_{name}" for name in card.target.names]
    rows = [card.n_rows, *(line.rows for line in card.lines)]
    return ResultTable(
        ResultColumn("condition", _("Condition"), [_("Starting points"), *conditions]),
        *(
            ResultColumn(key, title, own, POINTS)
            for key, title, own in zip(keys, card.point_titles, points.T, strict=True)
        ),
        ResultColumn("rows", _("Training rows"), rows, COUNT),
    )


def scale_table(card: Scorecard) -> ResultTable:
    """For two classes: the probability of the second at some totals, from 0.8% to 99.2%."""
    assert isinstance(card.target, Classes)
    totals = POINTS_TO_DOUBLE * np.array([-7, -5, -4, -3, -2, -1, 0, 1, 2, 3, 4, 5, 7])
    title = _("Probability of {name}", name=card.target.names[1])
    return ResultTable(
        ResultColumn("total", _("Total"), totals, POINTS),
        ResultColumn("probability", title, card.estimate_at(totals[:, None])[:, 1], PERCENTAGE),
    )
