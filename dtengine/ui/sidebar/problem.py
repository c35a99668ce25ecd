"""The sidebar's second part: the target, the features, and the test and validation sets."""

from functools import partial

import streamlit as st

from dtengine.learn.families.family import TREE_SETTINGS
from dtengine.learn.settings import WEIGHT_KINDS, WeightKind
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _
from dtengine.study.choices import NO_WEIGHT
from dtengine.study.setup import Setup
from dtengine.study.target_rule import Above
from dtengine.tables import roles
from dtengine.tables.roles import MAX_NAMED_CLASSES
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field, Store
from dtengine.ui.shell.workspace import target_field
from dtengine.ui.sidebar import settings


def show(store: Store, setup: Setup) -> None:
    controls.select(
        _("Column to predict"),
        Field("target", setup.target, lambda name: store.choose(lambda c: c.but(target=name))),
        setup.with_labels(setup.frame.columns),
        help=_(
            "This is the target. The tree learns to predict it from the other columns, which are "
            "the features."
        ),
    )
    if roles.is_numeric(setup.frame[setup.target]):
        _show_task(store, setup)
    controls.folded(store, _("Features and weights"), partial(_show_features, store, setup))
    controls.folded(store, _("Test and validation sets"), partial(_show_holdout, store, setup))


def _show_features(store: Store, setup: Setup) -> None:
    _show_columns(store, setup)
    if setup.task == "classification":
        _show_class_options(store, setup)


def _show_holdout(store: Store, setup: Setup) -> None:
    for name, setting in setup.holdout_settings.items():
        if not setting.applies(setup.holdout):
            continue
        value = getattr(setup.holdout, name)
        if name == "date_column":  # its options are the visitor's words, not to be translated
            field = Field(name, value, partial(settings.chooser(store, setup), setting))
            controls.select(_(setting.label), field, setup.dates, help=_(setting.help))
        else:
            settings.show(store, setup, setting, setup.holdout, value)


def _show_task(store: Store, setup: Setup) -> None:
    target, above = setup.target, setup.problem.above
    values = setup.frame[target].head(1_000)
    n_values = values.nunique()
    are_many = n_values > max(min(MAX_NAMED_CLASSES, values.count() / 2), 2)

    def change_task(task: str) -> None:
        """Many different numbers are of no use as a class each."""
        start = "median" if task == "classification" and are_many else None
        store.choose(lambda choices: choices.but_about(target, task=task, above=start))

    controls.segments(
        _("Task"),
        Field("task", setup.task, change_task),
        {"classification": _("Classification"), "regression": _("Regression")},
        help=_(
            "Classification turns the numbers into classes. Regression predicts the number itself."
        ),
        width="stretch",
        label_visibility="visible",
    )
    if setup.task != "classification" or (n_values <= 2 and not above):
        return
    field = target_field(store, setup, "above", above and above.value)
    starts = {"each": None, "median": "median", "number": above.value if above else 0.0}
    current_rule = "each"
    if above:
        current_rule = "median" if above.is_median else "number"
    rule = controls.select(
        _("Classes"),
        Field("target_rule", current_rule, lambda rule: field.change(starts[rule])),
        {
            "each": _("One for each number"),
            "median": _("Above the median, or not"),
            "number": _("Above a number, or not"),
        },
        help=_("The median is calculated on the training set."),
    )
    if rule == "number" and above and above.unit:
        _ask_value_with_unit(target, above, field)
    elif rule == "number":
        controls.enter(st.number_input, _("Above"), field, step=1.0, format="%g")


def _ask_value_with_unit(target: str, above: Above, field: Field) -> None:
    def change(text: str | None) -> None:
        try:
            field.change(Above.typed(target, text or "", above.unit).value)
        except DataError as fault:
            st.toast(markup.markdown(str(fault)), icon=":material/warning:")

    controls.measurement(_("Above"), Field("above_with_unit", above.text, change), above.unit)


def _show_columns(store: Store, setup: Setup) -> None:
    problem, left_out = setup.problem, setup.left_out
    offered = [name for name in setup.frame if name not in (problem.target, problem.weight)]

    def switch(picked: list[str]) -> None:
        """Only what differs from the start is kept, so that links stay short."""
        kept = {name: on for name, on in store.state.choices.columns.items() if name not in offered}
        turned = [name for name in offered if (name in picked) == (name in left_out)]
        store.choose(lambda choices: choices.but(columns=kept | {n: n in picked for n in turned}))

    def weigh(name: str | None) -> None:
        store.choose(lambda choices: choices.but(weight=name, weight_kind=None))

    controls.several(
        _("Features to split on"),
        Field("columns", problem.columns, switch),
        setup.with_labels(offered),
        help=_(
            "Ids and text with very many values start switched off, because a tree would overfit "
            "them. An id that you switch on is treated as categorical."
        ),
    )
    if store.hides("weight") and not problem.weight:
        return
    no_weight = NO_WEIGHT if setup.declared_weight else None
    controls.select(
        _("Row weight"),
        Field("weight", problem.weight or no_weight, weigh),
        {no_weight: _("Every row counts once")} | setup.with_labels(setup.weights),
        help=_("A column that says how much each row counts, such as a frequency."),
    )
    if problem.weight:
        _show_weight_kind(store, setup)


def _show_weight_kind(store: Store, setup: Setup) -> None:
    def change(kind: WeightKind) -> None:
        store.choose(lambda choices: choices.but(weight_kind=kind))

    # Any other kind is offered only while a link that needs it is open.
    offered = "sampling", "counts", setup.weight_kind
    setting = TREE_SETTINGS["weight_kind"]
    controls.select(
        _(setting.label),
        Field("weight_kind", setup.weight_kind, change),
        {kind: _(WEIGHT_KINDS[kind]) for kind in offered},
        help=_(setting.help),
    )


def _show_class_options(store: Store, setup: Setup) -> None:
    if setup.problem.balanced or not store.hides("balanced"):
        controls.enter(
            st.toggle,
            _("Balance the classes"),
            target_field(store, setup, "balanced", setup.problem.balanced),
            help=_(
                "Give every class the same total weight, so that a rare one is not ignored. "
                "The Evaluate tab can also give each kind of mistake a cost."
            ),
        )
    controls.select(
        _("A tie in a leaf goes to"),
        target_field(store, setup, "tie_class", setup.problem.tie_class),
        {None: _("The first class")} | {name: name for name in setup.class_names},
        help=_(
            "Textbooks differ on which class a leaf predicts when two classes have equally many "
            "rows."
        ),
    )
