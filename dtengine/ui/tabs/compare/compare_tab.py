"""The Compare tab: several algorithms, or several split criteria, trained on the same rows.

`ui/parts/contenders.py` trains them and draws them side by side.
"""

from collections.abc import Iterable, Mapping
from functools import partial

import streamlit as st

from dtengine.learn.config import ModelConfig
from dtengine.learn.presets import CLASSICS, PRESETS, USUAL_ALGORITHM
from dtengine.model.criteria import titles_for
from dtengine.model.wording import named
from dtengine.runtime.language import N_, _
from dtengine.study.fit import Fit
from dtengine.study.starts import in_force
from dtengine.ui.parts import contenders, scores
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.state import Field
from dtengine.ui.shell.workspace import Workspace
from dtengine.ui.tabs.compare import details, root_scores

USUAL_MODELS = {"classification": tuple(CLASSICS), "regression": ("cart", "linear", "gradient")}
MAX_SIDE_BY_SIDE = 4
USUAL_RIVALS = ("boosted", "forest", "gradient")


def show(space: Workspace) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        configs, note = _choose_configs(space)
        place = st.empty()
    fits = _fit_alike(space, configs)
    first = next(iter(fits.values()))
    with place:
        markup.note(f"{note} {_validation_note(space, fits)} {_constraints_note(space, fits)}")
    contenders.show_side_by_side(space, fits, is_timed=True)
    root_scores.show(space, first)

    section = partial(controls.section, space.store)
    rival = partial(_show_rivals, space, first)
    rivals = section(_("How much better is an ensemble than one tree?"), "family", rival)
    folds = partial(details.show_cross_validation, space, (rivals or {}) | fits)
    section(_("Is the difference real? Cross-validate them all"), "folds", folds)
    pair = partial(details.show_pair, space, fits)
    if len(fits) > 1:
        section(_("Where two trees differ, and the rows on which they disagree"), "pair", pair)


def _validation_note(space: Workspace, fits: Mapping[str, Fit]) -> str:
    if not (n_rows := len(next(iter(fits.values())).validation_rows)):
        return ""
    needing = [_(name) for name, fit in fits.items() if fit.config.pruning.needs_validation]
    if len(needing) == len(fits) or len(space.study.picked_validation_rows):
        return _("All of them hold out {rows} for validation.", rows=markup.n_rows(n_rows))
    return _(
        "The pruning of {models} needs a validation set, so all of them hold out {rows}.",
        models=named(needing),
        rows=markup.n_rows(n_rows),
    )


def _constraints_note(space: Workspace, fits: Mapping[str, Fit]) -> str:
    free = [_(name) for name, fit in fits.items() if not fit.config.growth.monotone]
    if not (space.setup.constraints.chosen and free):
        return ""
    return _("Your monotone constraints are not applied to {models}.", models=named(free))


def _fit_alike(
    space: Workspace, configs: Mapping[str, ModelConfig], *more: ModelConfig
) -> dict[str, Fit]:
    """If one of them gives up rows for validation, all do."""
    if any(config.holds_out_validation for config in (*configs.values(), *more)):
        configs = {name: config.holding_out_validation() for name, config in configs.items()}
    return contenders.fit_all(space, configs)


def _configs_of(space: Workspace, names: Iterable[str]) -> dict[str, ModelConfig]:
    return {PRESETS[name].title: space.setup.config(name) for name in names}


def _choose_configs(space: Workspace) -> tuple[dict[str, ModelConfig], str]:
    setup, config = space.setup, space.fit.config
    criteria = titles_for(setup.task) if config.settings["criterion"] in in_force(config) else {}
    modes = {"algorithms": _("Algorithms"), "criteria": _("Criteria only")}
    field, mode = space.store.view_field("compare_mode"), "algorithms"
    if len(criteria) > 1:
        mode = controls.segments(_("Compare"), field, modes)
    if mode == "criteria":
        configs = {title: setup.config(criterion=name) for name, title in criteria.items()}
        note = N_("{algorithm} with the sidebar's settings; only the criterion differs.")
        if len({each.growth.categories for each in configs.values()}) > 1:
            note = N_(
                "{algorithm} with each criterion. Gini and misclassification error cannot merge "
                "categories, so they make two groups."
            )
        return configs, _(note, algorithm=_(PRESETS[setup.algorithm].title))

    note = _("All models use the same training set, each with its own settings in the sidebar.")
    names = [*USUAL_MODELS[setup.task]]
    names = names if setup.algorithm in names else [*names[1:], setup.algorithm]
    store, offered = space.store, {name: _(PRESETS[name].title) for name in setup.algorithms}
    chosen = [name for name in offered if name in (store.state.view.models or ())] or names
    field = Field("models", chosen, lambda picked: store.show(models=frozenset(picked) or None))
    more = {"max_selections": MAX_SIDE_BY_SIDE, "label_visibility": "collapsed", "width": 520}
    chosen = controls.several(
        _("Models"), field._replace(value=chosen[:MAX_SIDE_BY_SIDE]), offered, **more
    )
    return _configs_of(space, chosen), note


def _show_rivals(space: Workspace, beside: Fit) -> dict[str, Fit]:
    """The sidebar's tree, or else CART, against the models that are harder to read."""
    store, setup, metric = space.store, space.setup, scores.leading_metric(space)
    own = setup.algorithm if setup.algorithm in CLASSICS else USUAL_ALGORITHM
    offered = {name: _(PRESETS[name].title) for name in setup.algorithms if name not in CLASSICS}
    rivals = USUAL_RIVALS if store.state.view.rivals is None else store.state.view.rivals
    field = Field("rivals", rivals, lambda names: store.show(rivals=frozenset(names)))
    chosen = controls.several(_("Against"), field, offered, st.pills, selection_mode="multi")
    fits = _fit_alike(space, _configs_of(space, [own, *chosen]), beside.config)
    evaluations = {title: space.study.evaluate(fit) for title, fit in fits.items()}
    tree = PRESETS[own].title
    best = scores.best_of(metric, evaluations)
    markup.table(
        [_("Model"), _("Size"), metric.title(evaluations[tree].evaluation_set)],
        [
            [_(name), fit.model.size_text, metric.summary(evaluations[name])]
            for name, fit in fits.items()
        ],
        {(list(fits).index(best), 2)},
        n_labels=2,
    )
    difference = abs(metric.of(evaluations[best]) - metric.of(evaluations[tree]))
    size = fits[tree].model.size_text
    verdict = N_("The {tree} tree of {size} is worse than {best} by {difference} in {measure}.")
    if evaluations[tree].evaluation_set == "training":
        verdict = N_(
            "Training scores cannot show which model generalises better. Use a test set, or "
            "cross-validate below."
        )
    elif best == tree:
        verdict = N_("The {tree} tree of {size} scores at least as well as these models.")
    elif metric.is_share:
        verdict = N_(
            "The {tree} tree of {size} is worse than {best} by {difference} percentage points of "
            "{measure}."
        )
    amount = metric.difference_text(difference, digits=3)
    markup.say(
        _(verdict, tree=_(tree), size=size, difference=amount, measure=metric.name, best=_(best))
    )
    if note := _constraints_note(space, fits):
        markup.note(note)
    return fits
