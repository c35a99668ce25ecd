"""In the Evaluate tab, on demand: what each column is worth on held-out rows."""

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
            _("This needs rows that the model has not seen. Hold out test rows in the sidebar.")
        )
        return
    with working(_("Shuffling columns…")) as progress:
        find = partial(shuffled_on_held_out_rows, study, fit, evaluation_set, progress)
        found = space.memo.get("shuffled", (fit.model, evaluation_set), find)
    if not found.columns:
        markup.say(_("No column changes the error when it is shuffled."))
        return
    means, spreads = found.rises.mean(axis=1), found.rises.std(axis=1, ddof=1)
    shown = np.argsort(-means, kind="stable")[:MAX_SHOWN]
    names = [fit.model.columns[found.columns[at]].name for at in shown]
    axis = _("rise in Brier score") if study.class_names else _("rise in RMSE")
    form = fit.model.target.format.differences
    markup.chart(bars_with_spread(names, means[shown], spreads[shown], axis, form), "shuffled")
    markup.note(
        _(
            "{rows}: how far the error rises from {error} when one column is shuffled. Bars give "
            "the mean of {n} shuffles, and lines their standard deviation. A column near zero "
            "does not help on new rows, and one that changes nothing is left out.",
            rows=_(EVALUATION_SETS[evaluation_set]),
            error=form.text(found.error, digits=3),
            n=found.rises.shape[1],
        )
    )
