"""A study's settings in words. Those that are not in force are left out."""

from dtengine.learn.edits import Edit
from dtengine.learn.families.settings import Boosting, Family, GradientBoosting, RuleDrawing
from dtengine.learn.prune.settings import Pruning
from dtengine.learn.settings import Growth
from dtengine.model.criteria import CRITERIA
from dtengine.model.wording import exact, plural
from dtengine.runtime.language import count
from dtengine.study.plan import Holdout, Problem
from dtengine.study.study import Fit, Study

Words = dict[str, str | None]

WAYS = {
    "multiway": "a branch for each",
    "subsets": "two groups",
    "grouped": "grouped where they behave alike",
    "fractional": "the row is divided among the branches",
    "surrogates": "the row follows surrogate splits, then the majority",
    "learned": "the row takes the side that gained more in training",
    "best_gain": "cut once before growing, at the best gain",
    "class_means": "cut once before growing, between the class means",
    "prune_ties": "reduced-error; a tie goes to the leaf",
    "keep_ties": "reduced-error; a tie goes to the subtree",
}


def describe_settings(study: Study, fit: Fit) -> list[tuple[str, str]]:
    recipe = fit.recipe
    words = {
        **_problem(study.problem),
        **_rows(study.holdout, len(fit.validation_rows)),
        **_growth(recipe.growth),
        **_pruning(recipe.pruning),
        "Ensemble or rules": _family(recipe.family, recipe.growth),
        "Edits": "; ".join(map(_edit, {edit.path: edit for edit in recipe.edits}.values())),
    }
    return [(name, text) for name, text in words.items() if text]


def _problem(problem: Problem) -> Words:
    costs = (f"{actual} taken for {said}: {exact(cost)}" for actual, said, cost in problem.costs)
    return {
        "Columns": ", ".join(problem.columns),
        "Row weight": problem.weight,
        "Classes": "balanced" if problem.balanced else None,
        "Costs of mistakes": "; ".join(costs),
        "A tie in a leaf goes to": problem.tie_class,
    }


def _rows(holdout: Holdout, n_validating: int) -> Words:
    tested = {
        "random": f"{holdout.test_share:.0%} of the rows, drawn with seed {holdout.seed}",
        "last": f"the last {holdout.last_rows:,} rows",
        "picked": f"rows {holdout.test_rows}",
        "folds": f"none; ten folds with seed {holdout.seed}",
        "none": "none",
    }
    drawn = f"{n_validating:,} training rows, drawn with seed {holdout.seed}"
    return {
        "Test rows": tested[holdout.scoring],
        "Validation rows": holdout.validation_rows or (drawn if n_validating else None),
    }


def _growth(growth: Growth) -> Words:
    return {
        "Criterion": CRITERIA[growth.criterion].title,
        "Categories": WAYS[growth.categories],
        "Numbers": WAYS.get(growth.numeric),
        "At a gap": WAYS[growth.missing],
        "Rows per leaf": f"at least {count(growth.min_leaf)}" if growth.min_leaf > 1 else None,
    }


def _pruning(pruning: Pruning) -> Words:
    limits, cp, leaves = pruning.limits, pruning.cp, pruning.max_leaves
    stages = [
        pruning.stop_by_validation and "split only if the validation score rises",
        pruning.confidence and f"pessimistic, at confidence {exact(pruning.confidence)}",
        cp == "cv" and "cost-complexity, by cross-validation and the 1-SE rule",
        cp not in (None, "cv") and f"cost-complexity, at cp {cp}",
        leaves and f"cost-complexity, to at most {plural(leaves, 'leaf', 'leaves')}",
        pruning.reduced_error and WAYS[pruning.reduced_error],
        pruning.merge_same_class and "leaves of one class are merged",
    ]
    return {
        "Greatest depth": None if limits.max_depth is None else str(limits.max_depth),
        "Rows to split": count(limits.min_split) if limits.min_split > 2 else None,
        "Minimum gain": exact(limits.min_gain) if limits.min_gain else None,
        "Pruning": "; then ".join(stage for stage in stages if isinstance(stage, str)),
    }


def _family(family: Family | None, growth: Growth) -> str | None:
    match family:
        case RuleDrawing():
            return f"simplicity {exact(family.simplicity)}"
        case Boosting():
            return f"up to {plural(family.trials, 'trial')}"
        case GradientBoosting():
            return (
                f"up to {plural(family.rounds, 'round')}, learning rate "
                f"{exact(family.learning_rate)}, L2 penalty {exact(growth.ridge)}"
                + (", stopping early" if family.patience else "")
            )
    return None


def _edit(edit: Edit) -> str:
    steps = [
        f"{name} = {branch}" if isinstance(branch, str) else f"{name}, branch {branch + 1}"
        for name, branch in edit.path
    ]
    place = f"the node after {' → '.join(steps)}" if steps else "the root"
    if edit.column is None:
        return f"{place} is a leaf"
    cut = "" if edit.threshold is None else f" at {edit.threshold}"
    return f"{place} splits on {edit.column}{cut}"
