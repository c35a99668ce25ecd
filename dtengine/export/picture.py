"""A model's tree as SVG for the estimators, whole or cut down to what a notebook can show."""

from base64 import b64encode
from html import escape
from numbers import Integral

from dtengine.draw import svg
from dtengine.draw.dot import to_dot, view_to_dot
from dtengine.draw.view import overview
from dtengine.export.text.rules import export_rules
from dtengine.model.ensemble import Ensemble
from dtengine.model.models import Model
from dtengine.model.rule_set import RuleSet
from dtengine.model.scorecard import Scorecard
from dtengine.model.tree import Tree
from dtengine.runtime.language import _

MAX_SHOWN_WHOLE = 40


def tree_at(model: Model, index: int) -> Tree:
    trees = model.trees
    if not (isinstance(index, Integral) and -len(trees) <= index < len(trees)):
        facts = {"last": len(trees) - 1, "given": repr(index)}
        raise ValueError(_("tree must be a whole number from 0 to {last}, not {given}.", **facts))
    return trees[index]


def to_svg(tree: Tree) -> str:
    return svg.to_svg(to_dot(tree))


def to_notebook_html(model: Model) -> str:
    if isinstance(model, RuleSet | Scorecard):
        return f"<pre>{escape(export_rules(model))}</pre>"
    if isinstance(model, Ensemble):
        first = _("{tree}. to_svg(tree=…) draws any of them.", tree=model.heading(0))
        texts = (f"<p>{escape(text)}</p>" for text in (model.combination, first))
        return "".join(texts) + _tree_html(model.members[0])
    return _tree_html(model)


def _tree_html(tree: Tree) -> str:
    view = overview(tree, MAX_SHOWN_WHOLE, most_across=12, most_levels=6)
    caption = _("{leaves}, depth {depth}.", leaves=tree.size_text, depth=tree.depth)
    if view.n_hidden:
        caption += " " + _("This is the top of the tree; to_svg() draws all of it.")
    # Notebooks strip inline SVG from untrusted output, but keep an image.
    picture = b64encode(svg.to_svg(view_to_dot(view)).encode()).decode()
    source, alt = f"data:image/svg+xml;base64,{picture}", escape(_("Decision tree"))
    return f'<img alt="{alt}" style="max-width:100%" src="{source}"><p>{escape(caption)}</p>'
