"""The sidebar's choice of monotone constraints: which features are increasing or decreasing."""

from functools import partial

from dtengine.runtime.language import N_, _
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store

_CONTROLS = {
    1: ("increasing", N_("Increasing features")),
    -1: ("decreasing", N_("Decreasing features")),
}
_MEANING = N_(
    "These are monotone constraints (monotonic_cst in scikit-learn). They hold exactly, for every "
    "row, when the other features stay the same. A number, a date or an ordered category "
    "can have one."
)


def show(store: Store, setup: Setup) -> None:
    """The directions are shown for the positive class, which the scores are also about."""
    constraints, target = setup.constraints, setup.target
    if constraints.obstacle(setup.algorithm):
        return
    if not (offered := [name for name in setup.problem.columns if constraints.has_order(name)]):
        return

    def change(direction: int, picked: list[str]) -> None:
        def changed(choices: Choices) -> Choices:
            before = choices.about(target).monotone.items()
            kept = {name: own for name, own in before if own != direction or name not in offered}
            return choices.but_about(target, monotone=kept | dict.fromkeys(picked, direction))

        store.choose(changed)

    for shown, (name, label) in _CONTROLS.items():
        direction = shown * constraints.sign_for(setup.positive)
        picked = [feature for feature, own in constraints.chosen.items() if own == direction]
        field = Field(name, picked, partial(change, direction))
        options = setup.with_labels(offered)
        controls.several(_(label), field, options, help=_(_MEANING), placeholder=_("None"))
    prediction = _("the prediction")
    if setup.positive is not None:
        prediction = _("the probability of “{name}”", name=setup.positive)
    markup.note(
        _(
            "When an increasing feature rises, {prediction} never falls. When a decreasing feature "
            "rises, it never rises.",
            prediction=prediction,
        )
    )
