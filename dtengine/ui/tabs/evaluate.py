"""The Evaluate tab: which mistakes the tree makes, and where."""

import numpy as np
import streamlit as st

from dtengine.draw import colours, node_charts, score_charts
from dtengine.draw.text import shorten
from dtengine.explain import regions
from dtengine.explain.answers import ACCURACY, BALANCED_ACCURACY, MAE, R_SQUARED, RMSE, Answers
from dtengine.explain.importance import column_importance
from dtengine.explain.rules import conditions_of
from dtengine.model import wording
from dtengine.model.models import columns_read
from dtengine.model.nodes import Node
from dtengine.runtime.language import count
from dtengine.ui.shell import markup
from dtengine.ui.shell.choices import visitor_choices
from dtengine.ui.shell.markup import MOST_ROWS
from dtengine.ui.shell.session import Workspace, memo, working
from dtengine.ui.tabs.tree import main_focus

MOST_IMPORTANCES = 15
MOST_COST_FIELDS = 60


def show(space: Workspace) -> None:
    bases = {basis: f"{basis.capitalize()} rows" for basis in space.study.bases(space.fit)}
    basis = next(iter(bases))
    if len(bases) > 1:
        basis = space.choices.buttons("Rows", "basis", bases, basis, label_visibility="collapsed")
    else:
        markup.note("These are the training rows, so the scores flatter the tree.")
    with working("Scoring the tree…") as progress:
        answers = space.study.answers(space.fit, basis, progress)
    if answers.classes:
        _show_class_scores(answers)
        _show_costs(space, answers)
    else:
        _show_quantity_scores(answers)
    left, right = st.columns([0.4, 0.6], gap="medium")
    with left:
        ranked = _show_importance(space)
    with right:
        _show_regions(space, ranked)
    _show_mistakes(space, answers)


def _show_class_scores(answers: Answers) -> None:
    left, right = st.columns(2, gap="medium")
    with left:
        markup.heading("Confusion matrix")
        markup.chart(score_charts.confusion_matrix(answers), "confusion")
        if len(answers.classes) > score_charts.MOST_IN_MATRIX:
            markup.note(f"The {score_charts.MOST_IN_MATRIX} largest classes.")
    with right:
        markup.heading("By class")
        columns = answers.classes, answers.confusion.sum(axis=1), answers.precision, answers.recall
        markup.table(
            ["Class", "Rows", "Precision", "Recall"],
            [
                [name, count(n), ACCURACY.text(p), ACCURACY.text(r)]
                for name, n, p, r in zip(*columns, strict=True)
            ],
        )
        markup.note(
            f"Accuracy {ACCURACY.summary(answers)}; balanced accuracy "
            f"{BALANCED_ACCURACY.summary(answers)}. "
            "Precision: how often the tree is right when it says this class. Recall: how many of "
            "the class it finds."
        )
    if score_charts.curve_classes(answers):
        for column, title in zip(
            st.columns(2, gap="medium"), ("ROC", "Precision and recall"), strict=True
        ):
            with column:
                markup.heading(title)
                markup.chart(
                    score_charts.ranking_curves(answers, is_roc=title == "ROC"), f"curve_{title}"
                )


def _show_quantity_scores(answers: Answers) -> None:
    left, right = st.columns([0.4, 0.6], gap="medium")
    with left:
        markup.heading("Errors")
        guessed = answers.without_model()
        markup.table(
            ["", "Tree", "Always the mean"],
            [
                [each.name, each.summary(answers), each.text(each.of(guessed))]
                for each in (RMSE, MAE, R_SQUARED)
            ],
        )
        markup.note(
            "RMSE and MAE are typical errors in the target's units. R² is the share of its "
            "variance explained."
        )
    with right:
        markup.heading("Predicted against actual")
        markup.chart(score_charts.predicted_against_actual(answers), "predicted_against_actual")


def _show_costs(space: Workspace, answers: Answers) -> None:
    names, choices = space.study.class_names, space.choices
    with (fold := markup.fold("Give each kind of mistake a cost", "costs")):
        if not fold.open:
            return
        choices.widget(
            st.toggle,
            "Balance the classes",
            "balanced_here",
            space.study.problem.balanced,
            lambda is_on: choices.set("balanced", is_on),
        )
        costs = {(actual, predicted): cost for actual, predicted, cost in space.study.problem.costs}
        markup.note(
            "A leaf answers the class with the lowest expected cost, and pruning weighs errors "
            "by their cost. Costs take the place of the automatic balance. If you switch that on "
            "too, the two multiply."
        )

        def ask(label: str, actual: str, predicted: str) -> None:
            def store(cost: float) -> None:
                changed = costs | {(actual, predicted): cost}
                choices.set(
                    "costs", tuple((*pair, value) for pair, value in changed.items() if value != 1)
                )

            choices.widget(
                st.number_input,
                markup.markdown(label),
                f"cost_{names.index(actual)}_{names.index(predicted)}",
                float(costs.get((actual, predicted), 1)),
                store,
                min_value=0.001,
                max_value=1e6,
                step=1.0,
                format="%g",
                width=220,
            )

        actuals = (
            names
            if len(names) <= 3
            else [choices.pick("Mistakes on rows of class", "cost_class", names, names[0])]
        )
        with st.container(horizontal=True):
            for actual in actuals:
                for predicted in names[:MOST_COST_FIELDS]:
                    if predicted != actual:
                        ask(f"{actual} taken for {predicted}", actual, predicted)
        prices = np.array([[costs.get((a, p), a != p) for p in names] for a in names], float)
        total = (answers.confusion * prices).sum()
        constant = answers.confusion.sum(axis=1) @ prices
        markup.say(
            f"On the {answers.basis} rows, the mistakes cost {count(total)}. The cheapest "
            f"single answer, {names[constant.argmin()]}, would cost "
            f"{count(constant.min())}."
        )


def _show_importance(space: Workspace) -> list[int]:
    """Returns the columns from the most important."""
    tree = space.fit.model
    importance = column_importance(tree, space.fit.recipe.growth.criterion)
    ranked = np.argsort(-importance, kind="stable").tolist()
    shown = ranked[:MOST_IMPORTANCES]
    markup.heading("Column importance")
    names, shares = [tree.columns[index].name for index in shown], importance[shown].tolist()
    figure = node_charts.bars(
        names,
        shares,
        [f"{share:.1%}" for share in shares],
        colours.ACCENT,
        "share of the impurity removed",
    )
    markup.chart(figure, "importance")
    return ranked


def _show_regions(space: Workspace, ranked: list[int]) -> None:
    data, choices = space.fit.trainer.data, space.choices
    usable = memo().get(
        "axes",
        len(data),
        lambda: {index for index in ranked if regions.can_be_an_axis(data, index)},
    )
    offered = {data.columns[index].name: index for index in ranked if index in usable}
    markup.heading("Decision regions")
    if len(offered) < 2:
        markup.note("This picture needs two columns of numbers, or of few categories.")
        return
    with st.container(horizontal=True):
        across = choices.pick("Across", "across", list(offered), next(iter(offered)))
        others = [name for name in offered if name != across]
        up = choices.pick("Up", "up", others, others[0])
        held_at = _ask_held(space, [offered[name] for name in others if name != up])
    found = regions.decision_regions(space.fit.model, data, offered[across], offered[up], held_at)
    markup.chart(score_charts.regions_chart(found, data), "regions")
    held = [
        f"{column.name} = {wording.value_text(column, value)}"
        for column, value in found.held.items()
    ]
    if held:
        markup.note(
            f"Held fixed: {wording.listing(held, 8)}. Unless chosen, that is the median or "
            "commonest value. The dots are training rows with their own values, so a dot on "
            "another colour need not be a mistake."
        )
    else:
        markup.note("The model reads no other column. The dots are training rows.")


def _ask_held(space: Workspace, ranked: list[int]) -> dict[int, float]:
    """No category is typical of all rows, so the most important column's can be chosen."""
    data, read = space.fit.trainer.data, set(columns_read(space.fit.model))
    index = next((i for i in ranked if i in read and data.columns[i].categories), None)
    if index is None:
        return {}
    column = data.columns[index]
    usual = column.categories[int(regions.typical(data, index))]
    label = markup.markdown(f"With {shorten(column.name, 16)} at")
    return {
        index: column.categories.index(space.choices.pick(label, "held", column.categories, usual))
    }


def _show_mistakes(space: Workspace, answers: Answers) -> None:
    errors = np.abs(answers.actual - answers.predicted)
    wrong = np.flatnonzero(errors > 0)
    if answers.classes:
        markup.heading(f"Misclassified: {len(wrong):,} of {wording.plural(len(errors), 'row')}")
    else:
        markup.heading("The largest errors")
        wrong = wrong[np.argsort(-errors[wrong], kind="stable")]
    if not len(wrong):
        return
    shown, tree = answers.take(wrong[:MOST_ROWS]), space.fit.tree
    leaves = tree.main_leaves(space.study.cells(shown.rows))
    index = {
        "row": shown.rows + 1,
        "actual": shown.readable(shown.actual),
        "predicted": shown.readable(shown.predicted),
    }
    frame = space.study.parts(shown.rows)[0]
    if tree is not space.fit.model:  # no one leaf answers
        markup.rows(frame, index)
        return
    index["leaf"] = tree.ids[leaves]
    key = f"mistakes_{hash((space.grown_key(), shown.rows.tobytes()))}"
    picked = markup.rows(
        frame, index, key=key, on_select="rerun", selection_mode="single-row-required"
    )
    position = (picked["selection"]["rows"] or [0])[0]
    leaf = Node(tree, int(leaves[position]))

    def go() -> None:
        main_focus(space).go_to(leaf)
        space.choices.set("mode", "final")
        visitor_choices().set("tab", "Tree")

    with st.container(horizontal=True, vertical_alignment="center"):
        st.button("Show its leaf", on_click=go, icon=":material/account_tree:")
        rule = " and ".join(conditions_of(leaf, most=6)) or "the root"
        markup.say(f"Row {shown.rows[position] + 1} ends at: {rule}", "dt-rule")
    if answers.basis == "cross-validated":
        markup.note(
            "These answers come from the folds' trees. The leaf is the row's place in the tree "
            "shown."
        )
