"""An ensemble in words: how its trees combine, then each under a heading."""

from collections.abc import Callable

from dtengine.model.ensemble import Ensemble
from dtengine.model.targets import Classes
from dtengine.model.tree import Tree
from dtengine.model.wording import listing, quoted
from dtengine.runtime.language import _, count, ngettext


def one_line(text: str) -> str:
    return text.replace("\r", "\\r").replace("\n", "\\n")


def combination(ensemble: Ensemble) -> str:
    target, base = ensemble.target, ensemble.base
    facts = {"target": target.name, "trees": ngettext("{n} tree", "{n} trees", ensemble.n_rounds)}
    if ensemble.link == "vote":
        mean = _("The probabilities of {target} are the mean over {trees}.", **facts)
        return mean + " " + _("Each tree counts the training rows as boosting weighted them.")
    if not isinstance(target, Classes):
        return _("{target} is {start} plus the sum of {trees}.", start=f"{base[0]:.10g}", **facts)
    if ensemble.link == "logistic":
        facts |= {"name": target.names[1], "start": f"{base[0]:.6g}"}
        return _("The log-odds of {target} = {name} are {start} plus the sum of {trees}.", **facts)
    starts = [f"{quoted(name)} {start:.6g}" for name, start in zip(target.names, base, strict=True)]
    return _(
        "Each class of {target} scores its start plus the sum of its own {trees}, and softmax "
        "turns the scores into probabilities. Starts: {starts}.",
        **facts | {"starts": listing(starts)},
    )


def heading(ensemble: Ensemble, index: int) -> str:
    title = _("Tree {number} of {all}", number=count(index + 1), all=count(len(ensemble.members)))
    return title if ensemble.link == "vote" else f"{title}: {ensemble.members[index].target.name}"


def tree_by_tree(ensemble: Ensemble, write: Callable[[Tree], str], most: int | None = None) -> str:
    return f"{one_line(combination(ensemble))}\n" + "".join(
        f"\n{one_line(heading(ensemble, index))}\n{write(tree)}"
        for index, tree in enumerate(ensemble.members[:most])
    )
