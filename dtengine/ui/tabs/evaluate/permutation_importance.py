"""The Evaluate tab's section on permutation importance.

It shows how much the error on held-out rows increases when one feature's values are shuffled.
"""

from functools import partial

import numpy as np

from dtengine.draw.score_charts import bars_with_spread
from dtengine.evaluate.metrics import EVALUATION_SETS
from dtengine.runtime.language import _
from dtengine.study.findings import shuffled_on_held_out_rows
from dtengine.ui.shell import markup
from dtengine.ui.shell.workspace import Workspace, working

MAX_SHOWN = 15


def show(space: Workspace) -> None:
    study, fit = space.study, space.fit
    evaluation_set = next(
        (each for each in study.evaluation_sets(fit) if each in ("test", "validation")), None
    )
    if evaluation_set is None:
        markup.say(
            _("This needs rows that the model has not seen. Choose a test set in the sidebar.")
        )
        return
    with working(_("Shuffling features…")) as progress:
        find = partial(shuffled_on_held_out_rows, study, fit, evaluation_set, progress)
        found = space.memo.get("shuffled", (fit.model, evaluation_set), find)
    if not found.columns:
        markup.say(_("No feature changes the error when it is shuffled."))
        return
    means, spreads = found.rises.mean(axis=1), found.rises.std(axis=1, ddof=1)
    shown = np.argsort(-means, kind="stable")[:MAX_SHOWN]
    names = [fit.model.columns[found.columns[at]].name for at in shown]
    axis = _("increase in Brier score") if study.class_names else _("increase in RMSE")
    form = fit.model.target.format.differences
    markup.chart(bars_with_spread(names, means[shown], spreads[shown], axis, form), "shuffled")
    markup.note(
        _(
            "{rows}: how much the error increases from {error} when the values of one feature are "
            "shuffled. A bar is the mean of {n} shuffles, and its line is their standard "
            "deviation. A feature near zero does not help on new rows. Features that change "
            "nothing are not shown.",
            rows=_(EVALUATION_SETS[evaluation_set]),
            error=form.text(found.error, digits=3),
            n=found.rises.shape[1],
        )
    )
