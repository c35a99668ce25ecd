"""The questions of an exercise in which the student grows the tree, one for each split."""

from statistics import fmean, median

import numpy as np

from dtengine.explain.notation import PLAIN, Notation, added
from dtengine.explain.split_tables import BranchTable, ClassTable, MeanTable
from dtengine.explain.working import arithmetic
from dtengine.export.documents.blocks import TextTable
from dtengine.model.wording import all_of
from dtengine.runtime.language import N_, _
from dtengine.teach.practice import split_mistakes
from dtengine.teach.practice.exercises import Exercise
from dtengine.teach.practice.growing import ExerciseNode, Option
from dtengine.teach.practice.marking import Question, Slips, Wording, Worked
from dtengine.teach.practice.split_mistakes import MISTAKES
from dtengine.teach.practice.table import ExerciseTable

SCORES = {
    "gain": N_("Information gain"),
    "gain_ratio": N_("Gain ratio"),
    "gini": N_("Weighted Gini"),
    "squared_error": N_("Sum of squared errors"),
}
_PREDICTION = Wording(
    N_("Which leaf does this row reach?"),
    N_("Prediction"),
    N_("That is the prediction of this leaf, but the row reaches another one."),
    N_("Not yet. List the rows that reach this leaf, and take the mean of their target."),
    N_("Continue"),
)


def questions(given: Exercise, notation: Notation) -> list[Question]:
    found = [_about_split(given, node, notation) for node in given.tree.splits]
    return [*found, _about_prediction(given, notation)] if given.kind == "regression" else found


def _wording(given: Exercise) -> Wording:
    prompt = N_("Which split is the best for this node?")
    not_best = N_("Your value for {option} is right, but another split is better.")
    hint = N_("Not yet. Count each class on each branch of {option} again, among this node's rows.")
    if given.kind == "multiway":
        prompt = N_("Which feature should this node split on?")
        not_best = N_("Your value for {option} is right, but another feature is better.")
    if given.kind == "regression":
        hint = N_(
            "Not yet. Find the mean on each side of {option}, and add the squared distances of "
            "the rows from their own mean."
        )
    return Wording(prompt, SCORES[given.method.criterion], not_best, hint, N_("Make this split"))


def _about_split(given: Exercise, node: ExerciseNode, notation: Notation) -> Question:
    table, tree, criterion = given.table, given.tree, given.method.criterion
    is_multiway = given.kind == "multiway"
    keys = [each.column if is_multiway else place for place, each in enumerate(node.options)]
    options = dict(zip(keys, node.options, strict=True))
    labels = {key: _label(given, option) for key, option in options.items()}
    counts = {key: _branch_table(table, option) for key, option in options.items()}
    right = [keys[place] for place in node.best]

    def figure(branches: BranchTable) -> float:
        if isinstance(branches, MeanTable):
            return float(branches.branches[:, 2].sum())
        return getattr(branches, criterion) * (notation.per_bit if criterion == "gain" else 1)

    def slips(key: int) -> Slips:
        if isinstance(branches := counts[key], ClassTable):
            at_root = table.class_counts(tree.grown[0].rows)
            found = split_mistakes.of_classes(branches, at_root, criterion, notation)
        else:
            found = split_mistakes.of_squared_error([*map(table.outcomes, options[key].parts)])
        return [(MISTAKES[name], value) for name, value in found]

    def worked(key: int) -> Worked:
        if isinstance(branches := counts[key], ClassTable):
            formulas = arithmetic.working(branches, [criterion], notation)
        else:
            formulas = {_(SCORES[criterion]): _squared_errors(table, options[key], notation)}
        return Worked(_branch_rows(table, options[key], branches, notation), formulas)

    heading = _("The root")
    if node.path:
        numbers = ", ".join(str(row + 1) for row in node.rows)
        heading = _("{node}: rows {numbers}", node=all_of(tree.conditions(node)), numbers=numbers)
    return Question(
        heading,
        _wording(given),
        tree.without(*tree.splits[tree.splits.index(node) :]),
        node,
        node.rows,
        labels,
        {key: figure(branches) for key, branches in counts.items()},
        right,
        _("So this node splits on {column}.", column=labels[right[0]]),
        slips,
        worked,
    )


def _label(given: Exercise, option: Option) -> str:
    if option.threshold is None and not given.method.is_two_way:
        return given.table.columns[option.column].title
    return option.condition(given.table, 0)


def _branch_table(table: ExerciseTable, option: Option) -> BranchTable:
    if table.target.categories:
        return ClassTable(np.array([*map(table.class_counts, option.parts)], float))
    branches = map(table.outcomes, option.parts)
    return MeanTable(np.array([[len(y), np.mean(y), np.var(y) * len(y)] for y in branches]))


def _branch_rows(
    table: ExerciseTable, option: Option, branches: BranchTable, notation: Notation
) -> TextTable:
    names = [_("D: all")]
    for branch in range(len(option.parts)):
        names.append(f"D{PLAIN.subscript(branch + 1)}: {option.label(table, branch)}")
    header, figures = [_("Rows"), _("Mean"), _("Sum of squared errors")], branches.with_total
    if classes := table.target.categories:
        header = [*map(table.target.text, range(len(classes))), _("Total")]
        figures = np.column_stack([figures, figures.sum(axis=1)])
    rows = [[name, *map(notation.number, row)] for name, row in zip(names, figures, strict=True)]
    return TextTable([table.columns[option.column].title, *header], rows)


def _squared_errors(table: ExerciseTable, option: Option, notation: Notation) -> list[str]:
    lines, errors = [], []
    for branch, values in enumerate(map(table.outcomes, option.parts), 1):
        mean, index = fmean(values), notation.subscript(branch)
        terms = added([notation.squared(f"{notation.weight(y)} - c{index}") for y in values])
        errors.append(sum((y - mean) ** 2 for y in values))
        lines.append(f"c{index} = {_mean(values, notation)}")
        lines.append(f"{notation.word('SSE')}{index} = {terms} = {notation.number(errors[-1])}")
    return [*lines, notation.line("SSE", " + ".join(map(notation.number, errors)), sum(errors))]


def _mean(values: list[float], notation: Notation) -> str:
    return f"{notation.share(sum(values), len(values))} = {notation.number(fmean(values))}"


def _about_prediction(given: Exercise, notation: Notation) -> Question:
    """Ask for the prediction for a row of the largest leaf, whose mean takes some working out."""
    table, tree = given.table, given.tree
    leaves = tree.leaves_under(tree.grown[0])
    reached = max(leaves, key=lambda leaf: len(leaf.rows))
    row = reached.rows[-1]

    def slips(key: int) -> Slips:
        values, path = table.outcomes(leaves[key].rows), leaves[key].path
        yield MISTAKES["own value"], table.rows[row][-1]
        yield from ((MISTAKES["leaf's sum"], sum(values)), (MISTAKES["median"], median(values)))
        for depth in range(len(path)):
            yield MISTAKES["mean above"], tree.at(path[:depth]).prediction

    def worked(key: int) -> Worked:
        mean = _mean(table.outcomes(leaves[key].rows), notation)
        return Worked(table.listed(leaves[key].rows), {_("Prediction"): [f"c = {mean}"]})

    return Question(
        _("What does the tree predict for row {number}?", number=row + 1),
        _PREDICTION,
        tree,
        None,
        tree.grown[0].rows,
        {key: all_of(tree.conditions(leaf)) for key, leaf in enumerate(leaves)},
        {key: leaf.prediction for key, leaf in enumerate(leaves)},
        [leaves.index(reached)],
        _(
            "The tree predicts the mean of that leaf, {mean}.",
            mean=notation.number(reached.prediction),
        ),
        slips,
        worked,
    )
