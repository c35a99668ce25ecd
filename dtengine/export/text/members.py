"""An ensemble in words: how its trees combine, then each under a heading."""

from collections.abc import Callable

from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import plural


def one_line(text: str) -> str:
    return text.replace("\r", "\\r").replace("\n", "\\n")


def combination(ensemble: Ensemble) -> str:
    target, trees = ensemble.target, plural(len(ensemble.members), "tree")
    if ensemble.link == "vote":
        return (
            f"The probabilities of {target.name} are the mean over {trees}. "
            "Each tree counts the training rows as boosting weighted them."
        )
    if not isinstance(target, Classes):
        return f"{target.name} is {ensemble.base[0]:.10g} plus the sum of {trees}."
    if ensemble.link == "logistic":
        return (
            f"The log-odds of {target.name} = {target.names[1]} are {ensemble.base[0]:.6g} "
            f"plus the sum of {trees}."
        )
    starts = (f"{name} {base:.6g}" for name, base in zip(target.names, ensemble.base, strict=True))
    return (
        f"Each class of {target.name} scores its start plus the sum of its own "
        f"{plural(ensemble.n_rounds, 'tree')}, and softmax turns the scores into probabilities. "
        f"Starts: {', '.join(starts)}."
    )


def heading(ensemble: Ensemble, index: int) -> str:
    role = "" if ensemble.link == "vote" else f": {ensemble.members[index].target.name}"
    return f"Tree {index + 1:,} of {len(ensemble.members):,}{role}"


def tree_by_tree(ensemble: Ensemble, write: Callable[[Tree], str], most: int | None = None) -> str:
    return f"{one_line(combination(ensemble))}\n" + "".join(
        f"\n{one_line(heading(ensemble, index))}\n{write(tree)}"
        for index, tree in enumerate(ensemble.members[:most])
    )
