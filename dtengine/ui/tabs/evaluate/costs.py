"""The boxes for misclassification costs, which `cutoff.py` shows as one way to set the cut-off."""

from functools import partial

import numpy as np
import streamlit as st

from dtengine.evaluate.metrics import EVALUATION_SETS, Evaluation
from dtengine.model.targets import Classes, usual_costs
from dtengine.runtime.language import _, count
from dtengine.study.choices import Choices
from dtengine.study.summary import mistake_text
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field
from dtengine.ui.shell.workspace import Workspace, target_field

MAX_FIELDS = 60
MIN_COST, MAX_COST = 0.001, 1e6


def show(space: Workspace, evaluation: Evaluation) -> None:
    """A box starts at 1, or with balanced classes at its class's weight, until it is typed in."""
    store, problem, target = space.store, space.study.problem, space.study.data.target
    assert isinstance(target, Classes)
    names, prices, usual = (
        target.names,
        target.mistake_costs,
        usual_costs(np.array(target.multipliers)),
    )

    def change(actual: int, predicted: int, price: float) -> None:
        def priced(choices: Choices) -> Choices:
            about = choices.about(problem.target)
            if problem.above:
                about = about.with_class_names(problem.above.current_name)
            typed = problem.costs if about.weights_multiply_costs else about.costs
            costs = {(a, p): cost for a, p, cost in typed} | {
                (names[actual], names[predicted]): price
            }
            if price == _short(usual[actual]):  # typed back to where it started
                del costs[names[actual], names[predicted]]
            kept = tuple(sorted((*pair, cost) for pair, cost in costs.items()))
            return choices.but_about(problem.target, costs=kept, weights_multiply_costs=False)

        store.choose(priced)

    field = target_field(store, space.setup, "balanced", problem.balanced)
    controls.enter(st.toggle, _("Balance the classes"), field._replace(name="balanced_here"))
    markup.note(
        _(
            "A leaf predicts the class with the lowest expected cost, and pruning weights errors "
            "by their cost. With balanced classes, a mistake on a rare class starts with a higher "
            "cost."
        )
    )
    actuals = list(range(len(names)))
    if len(names) > 3:
        label, field = _("Mistakes on rows of class"), store.private_field("cost_class")
        actuals = [names.index(controls.select(label, field, names))]
    with st.container(horizontal=True):
        for a, p in ((a, p) for a in actuals for p in range(len(names))[:MAX_FIELDS] if a != p):
            controls.enter(
                st.number_input,
                markup.markdown(mistake_text(names[a], names[p])),
                Field(f"cost_{a}_{p}", _short(prices[a, p]), partial(change, a, p)),
                min_value=min(MIN_COST, _short(prices[a, p])),
                max_value=max(MAX_COST, _short(prices[a, p])),
                step=1.0,
                format="%g",
                width=220,
            )
    # A class that only held-out rows have comes last, and costs 1 to miss.
    confusion, n_more = evaluation.confusion[:, : len(names)], len(evaluation.classes) - len(names)
    prices = np.vstack([np.vectorize(_short)(prices), np.ones((n_more, len(names)))])
    constant = confusion.sum(axis=1) @ prices
    markup.say(
        _(
            "{rows}: the mistakes cost {total}. Always predicting the cheapest class, {name}, "
            "would cost {least}.",
            rows=_(EVALUATION_SETS[evaluation.evaluation_set]),
            total=count((confusion * prices).sum()),
            name=names[constant.argmin()],
            least=count(constant.min()),
        )
    )


def _short(price: float) -> float:
    """Without the noise of dividing by a class's weight and multiplying again."""
    return float(f"{price:.6g}")
