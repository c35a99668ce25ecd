"""The Pruning tab's section "Cost-complexity by hand".

It lists the subtrees with their values of α, and g(t) for each internal node of one subtree.
`dtengine.explain.working.weakest_links` computes them.
"""

import streamlit as st

from dtengine.explain.notation import MAX_TERMS, PLAIN, Notation
from dtengine.explain.rules import conditions_of
from dtengine.explain.working.weakest_links import Subtrees, WeakestLink
from dtengine.learn.prune.stages import method_of
from dtengine.model import wording
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.runtime.language import _, count
from dtengine.ui.parts.workings import choose_notation, show_formulas
from dtengine.ui.shell import controls, markup
from dtengine.ui.shell.workspace import Workspace

MAX_SUBTREES = 100
MAX_LINKS = 60


def show(space: Workspace) -> None:
    fit, is_in_use = space.fit, method_of(space.fit.config.pruning) == "complexity"
    # The current tree's own trainer, which lacks any rows that were set aside for validation.
    pruning = space.setup.config(method="complexity").pruning
    subtrees = Subtrees(fit.trainer.complexities(pruning))
    if len(subtrees) == 1:
        markup.say(_("This tree has no split that pruning could remove."))
        return
    chosen = subtrees.number_at(fit.trainer.alpha(pruning)) if is_in_use else None
    numbers = sorted({0, chosen or 0, *range(len(subtrees))[-MAX_SUBTREES:]})
    markup.say(
        f"{_risk_in_use(fit.tree, pruning.risk)} "
        + _(
            "The cost of a subtree T is R(T) + α × its number of leaves. As α rises, the internal "
            "node t with the smallest g(t), the weakest link, becomes a leaf."
        )
    )
    if space.study.problem.balanced:
        markup.note(_("Each row counts with the weight of its class: the classes are balanced."))
    if not is_in_use:
        markup.note(_("The current tree is not pruned this way. T₀ is the tree before pruning."))
    with st.container(horizontal=True, vertical_alignment="bottom"):
        names = {number: _name(number) for number in numbers if number < len(subtrees) - 1}
        field = space.store.view_field("subtree")
        number = controls.select(_("Find the weakest link of"), field, names, width=200)
        notation = choose_notation(space.store, "pruning", has_logs=False)
    left, right = st.columns([0.42, 0.58], gap="medium")
    with left:
        _show_subtrees(subtrees, numbers, chosen, notation)
    with right:
        _show_links(subtrees, number, notation)


def _name(number: int) -> str:
    return f"T{PLAIN.subscript(number)}"


def _risk_in_use(tree: Tree, risk: str) -> str:
    target = tree.target
    if not isinstance(target, Classes):
        sentence = _("R is the sum of squared errors on the training rows.")
        return f"{sentence} {target.format.working_note}".strip()
    if risk == "brier" and target.width == 2:
        return _("R is the Brier score summed over the training rows: n × p(1 − p) in a leaf.")
    if risk == "brier":
        return _("R is the Brier score summed over the training rows: n × Gini in a leaf.")
    if target.costs:
        return _("R is the cost of the mistakes on the training rows.")
    if tree.is_weighted or target.has_class_weights:
        return _("R is the weight of the training rows that are misclassified.")
    return _("R is the number of training rows that are misclassified.")


def _show_subtrees(
    subtrees: Subtrees, numbers: list[int], chosen: int | None, notation: Notation
) -> None:
    total, root = subtrees.complexities.tree.weight[0], subtrees.complexities.risk[0]
    rows = []
    for number in numbers:
        alpha, risk = subtrees.alphas[number], notation.weight(subtrees.risks[number])
        alphas = map(notation.number, (alpha, alpha / total, alpha / (root or 1)))
        rows.append([_name(number), count(subtrees.n_leaves[number]), risk, *alphas])
    markup.heading(_("α against subtrees"))
    header = [_("Subtree"), _("Leaves"), "R(T)", _("From α"), "α / N", "cp"]
    markup.table(header, rows, [] if chosen is None else [(numbers.index(chosen), 0)])
    notes = [
        _(
            "Books that define R as an error rate use α / N, where N = {total}. The cp of rpart "
            "is α divided by the root's R, which is {root}.",
            total=notation.weight(total),
            root=notation.weight(root),
        )
    ]
    if chosen is not None:
        notes.append(_("★ marks the subtree that the sidebar's settings choose."))
    if len(numbers) < len(subtrees):
        notes.append(_("{some} of {all} subtrees.", some=len(numbers), all=count(len(subtrees))))
    markup.note(" ".join(notes))


def _show_links(subtrees: Subtrees, number: int, notation: Notation) -> None:
    links = subtrees.links(number, MAX_LINKS)
    weakest = [link for link in links if link.is_weakest]
    markup.heading(_("The internal nodes of {subtree}", subtree=_name(number)))
    markup.table(
        [_("Node t"), "R(t)", "R(Tₜ)", "|Tₜ|", "g(t)"],
        [_row(link, notation) for link in links],
        {(row, 4) for row, link in enumerate(links) if link.is_weakest},
    )
    if (n_inner := int((~links[0].node.tree.is_leaf).sum())) > len(links):
        markup.note(_("The {some} weakest of {all}.", some=len(links), all=count(n_inner)))
    formulas = [link.formula(notation) for link in weakest[:MAX_TERMS]]
    show_formulas([r"g(t) = \tfrac{R(t) - R(T_t)}{|T_t| - 1}", *formulas])
    markup.say(
        _(
            "Tₜ is the branch below t, with |Tₜ| leaves. The smallest g(t) is {alpha}. Pruning "
            "every node with that value turns {subtree} into {next}.",
            alpha=notation.number(subtrees.alphas[number + 1]),
            subtree=_name(number),
            next=_name(number + 1),
        )
    )


def _row(link: WeakestLink, notation: Notation) -> list[str]:
    where = wording.all_of(conditions_of(link.node, most=3)) or _("The root")
    strength = _("kept for your edit") if link.is_pinned else notation.number(link.strength)
    risks = map(notation.weight, (link.as_leaf, link.as_branch))
    return [f"{link.node.id}: {where}", *risks, count(link.n_leaves), strength]
