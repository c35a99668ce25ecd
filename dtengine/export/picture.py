"""A model's tree as a picture, whole or cut down to what a notebook can show."""

from base64 import b64encode
from html import escape
from numbers import Integral

from dtengine.draw import svg
from dtengine.draw.dot import to_dot, view_to_dot
from dtengine.draw.view import top_levels, whole
from dtengine.export.text.members import combination, heading
from dtengine.export.text.rules import export_rules
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.nodes import Node
from dtengine.model.rule_set import RuleSet
from dtengine.model.tree import Tree
from dtengine.runtime.language import _

MOST_SHOWN_WHOLE = 40
MOST_ACROSS, MOST_LEVELS = 12, 6


def tree_at(model: Model, index: int) -> Tree:
    trees = model.trees
    if not (isinstance(index, Integral) and -len(trees) <= index < len(trees)):
        raise ValueError(f"tree must be a whole number from 0 to {len(trees) - 1}, not {index!r}.")
    return trees[index]


def to_svg(tree: Tree) -> str:
    return svg.to_svg(to_dot(tree))


def to_notebook_html(model: Model) -> str:
    if isinstance(model, RuleSet):
        return f"<pre>{escape(export_rules(model))}</pre>"
    if isinstance(model, Ensemble):
        first = f"{heading(model, 0)}. " + _("to_svg(tree=…) draws any of them.")
        texts = (f"<p>{escape(text)}</p>" for text in (combination(model), first))
        return "".join(texts) + _tree_html(model.members[0])
    return _tree_html(model)


def _tree_html(tree: Tree) -> str:
    root = Node(tree)
    is_small = len(tree) <= MOST_SHOWN_WHOLE
    view = whole(root) if is_small else top_levels(root, MOST_ACROSS, MOST_LEVELS)
    caption = _("{leaves}, depth {depth}.", leaves=tree.size_text, depth=tree.depth)
    if view.n_hidden:
        caption += " " + _("These are the top levels; to_svg() draws them all.")
    # Notebooks strip inline SVG from untrusted output, but keep an image.
    picture = b64encode(svg.to_svg(view_to_dot(view)).encode()).decode()
    alt = escape(_("Decision tree"))
    return (
        f'<img alt="{alt}" style="max-width:100%" '
        f'src="data:image/svg+xml;base64,{picture}"><p>{escape(caption)}</p>'
    )
