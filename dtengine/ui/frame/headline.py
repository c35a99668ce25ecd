"""The headline above the tabs: what the model predicts, its scores, and notes and warnings.

Most of the sentences come from `dtengine.study`. This module chooses and arranges them.
"""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dtengine.evaluate.metrics import Evaluation, EvaluationSet, recall_of
from dtengine.model.models import Model
from dtengine.model.wording import listing
from dtengine.runtime.language import N_, _
from dtengine.study import setup_notes
from dtengine.study.advice import TEXTBOOK_ROWS
from dtengine.study.cautions import about_classes, about_duplicates
from dtengine.study.choices import Choices
from dtengine.study.constraints import promise_of
from dtengine.study.leakage import leak_warnings
from dtengine.study.summary import median_note
from dtengine.study.verdict import in_one_sentence, ranking_of
from dtengine.ui.frame import alternatives, exercise_offers
from dtengine.ui.parts import edit_history
from dtengine.ui.parts.scores import score_text
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace, working

EVALUATION_SET_HELP: dict[EvaluationSet, str] = {
    "test": N_(
        "Measured on the test set: {rows} that were not used to grow or prune the model. This "
        "estimates its generalisation to new data."
    ),
    "cross-validated": N_(
        "Cross-validation divides {rows} into ten folds. Each fold is predicted by a model grown "
        "and pruned on the other nine. ± is the standard deviation among the folds. The model "
        "shown is trained on all ten."
    ),
    "validation": N_(
        "Measured on the validation set of {rows}. If pruning used these rows, the score is "
        "optimistic."
    ),
    "training": N_(
        "Measured on the {rows} that the model was trained on, so the score is optimistic."
    ),
}
_IN_TIME_ORDER = N_(
    "The latest {rows} of the training set are divided into folds by date. Each fold is predicted "
    "by a model grown and pruned on the rows before it. ± is the standard deviation among folds."
)


def show(space: Workspace) -> Callable[[], None]:
    """Returns a function that adds the last line, to be called when the tabs are drawn."""
    study, fit, metric = space.study, space.fit, space.setup.metric
    evaluation = study.evaluate(fit)

    def score(evaluation: Evaluation) -> None:
        meaning = _(
            EVALUATION_SET_HELP[evaluation.evaluation_set], rows=markup.n_rows(len(evaluation.rows))
        )
        baseline = metric.text(metric.of(evaluation.without_model()))
        if evaluation.evaluation_set == "cross-validated" and study.times is not None:
            meaning = _(_IN_TIME_ORDER, rows=markup.n_rows(len(evaluation.rows)))
        meaning += " " + _(
            "A baseline that makes the same prediction for every row scores {baseline}.",
            baseline=baseline,
        )
        _metric(metric.title(evaluation.evaluation_set), metric.summary(evaluation), meaning)

    markup.say(in_one_sentence(space.setup, study, fit), "dt-lead")
    with st.container(horizontal=True, vertical_alignment="bottom", key="headline"):
        if ranking := ranking_of(space.setup, study, fit):
            meaning = _(
                "The area under the ROC curve: the probability that a row of class {name} is "
                "ranked above a row of another class. Random guessing gives 0.5.",
                name=ranking.name,
            )
            _metric(_("AUC"), f"{ranking.auc:.3f}", meaning)
        score(evaluation)
        if (rare := space.setup.advice.rare_class) and rare[0] in evaluation.classes:
            recall = recall_of(evaluation.classes.index(rare[0]))
            meaning = _(
                "The percentage of the rows of class {name} that the model finds.", name=rare[0]
            )
            _metric(
                recall.title(evaluation.evaluation_set), recall.text(recall.of(evaluation)), meaning
            )
        if evaluation.evaluation_set == "test" and study.holdout.also_folds:
            with working(_("Cross-validating…")) as progress:
                folds = study.evaluate(fit, "cross-validated", progress)
            score(folds)
        show_sizes(fit.model)
        alternatives.offer_fewer_leaves(space)
        finish = alternatives.offer_boosting(space)
    is_guess = space.store.state.choices.target is None and not space.store.source.is_example
    guess = _("The target is {name}. You can change it in the sidebar.", name=space.setup.target)
    urgent = [fit.why_single_leaf, *about_classes(study, fit)]
    notes = [
        guess if is_guess else "",
        promise_of(fit, space.setup.positive),
        fit.cutoff_note,
        median_note(study.problem),
        *about_duplicates(study),
    ]
    notes += [*_rows(space), fit.rows_left_out, *_settings(space)]
    markup.notices(*(" ".join(filter(None, each)) for each in (urgent, notes)))
    with st.container():  # always there, so that what follows keeps its place
        exercise_offers.show(space.store, space.setup)
        _warn_of_leaks(space)
        _warn_of_constraints(space)
        edit_history.warn_of_dropped(space)
    return finish


def _warn_of_leaks(space: Workspace) -> None:
    """Warn of target leakage, one warning at a time so that the tree stays in sight."""
    store = space.store
    for text, columns in leak_warnings(space.setup.leaks(space.study))[:1]:
        switch_off = partial(Choices.switch_columns, names=columns, is_on=False)
        label = _("Switch off {column}", column=columns[0])
        if len(columns) > 1:
            label = _("Switch off all {n}", n=len(columns))
        with st.container(horizontal=True, vertical_alignment="center"):
            st.warning(markup.markdown(text), icon=":material/warning:")
            action = partial(store.choose, switch_off)
            controls.button(markup.markdown(label), action, f"leak_{columns[0]}")


def _warn_of_constraints(space: Workspace) -> None:
    """Warn if a monotone constraint was chosen that the model on screen does not keep."""
    setup, target = space.setup, space.setup.target
    if not (why := setup.constraints.why_not_in_force(setup.algorithm)):
        return
    in_force = setup.constraints.in_force(setup.algorithm)
    kept = {name: setup.constraints.chosen[name] for name in in_force}
    discard = partial(space.store.choose, lambda choices: choices.but_about(target, monotone=kept))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        text = f"{_('A constraint that you chose is not in effect.')} {why}"
        st.warning(markup.markdown(text), icon=":material/warning:")
        controls.button(_("Discard"), discard, "discard_constraints")


def show_sizes(model: Model) -> None:
    for name, size in model.sizes.items():
        _metric(name, f"{size:,}")


def _metric(label: str, value: str, meaning: str = "") -> None:
    st.metric(label, value, help=markup.markdown(meaning) or None, width="content")


def _rows(space: Workspace) -> list[str]:
    study, fit, metric = space.study, space.fit, space.setup.metric
    notes = [_("Grown on {grown}.", grown=markup.n_rows(fit.n_rows_grown_on))]
    if n_held_out := len(fit.training_rows) - fit.n_rows_grown_on:
        notes.append(_("Early stopping held out another {rows}.", rows=markup.n_rows(n_held_out)))
    if len(fit.validation_rows):
        checked, name = study.evaluate(fit, "validation"), metric.title("validation")
        rows, value = markup.n_rows(len(checked.rows)), score_text(space, checked)
        notes.append(_("{score} on {rows}: {value}.", score=name, rows=rows, value=value))
    return notes


def _settings(space: Workspace) -> list[str]:
    """Notes on the starting settings in force, and on settings whose controls are hidden."""
    setup, holdout = space.setup, space.study.holdout
    notes = setup.advice.notes(setup.problem.balanced)
    notes.append(setup_notes.weight_note(setup))
    if setup.weight_kind == "counts":
        notes.append(_("Each row counts as many times as {name} says.", name=setup.problem.weight))
    if setup.weight_kind == "sampling":
        notes.append(
            _("The weights are taken as sampling weights. The sidebar can make them counts.")
        )
    by_choice = setup_notes.switched_off_by_choice(setup, space.study)
    if switched_off := by_choice + setup_notes.switched_off(setup):
        notes.append(_("Switched off: {columns}.", columns=listing(switched_off, 4)))
    if setup.problem.costs:
        notes.append(_("The misclassification costs from the Evaluate tab are used."))
    is_usual = holdout.scoring == "none" == setup.usual_holdout.scoring
    if is_usual and not holdout.validation_rows:
        notes.append(_("With fewer than {few} rows, there is no test set.", few=TEXTBOOK_ROWS))
    return notes + setup_notes.pruning_notes(setup)
