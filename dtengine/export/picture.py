"""A tree as an SVG picture, whole or cut down to what a notebook can show."""

from base64 import b64encode

from dtengine.draw import svg
from dtengine.draw.dot import to_dot, view_to_dot
from dtengine.draw.view import top_levels, whole
from dtengine.tree.nodes import Node
from dtengine.tree.tree import Tree
from dtengine.tree.wording import plural

MOST_SHOWN_WHOLE = 40
MOST_ACROSS, MOST_LEVELS = 12, 6


def to_svg(tree: Tree) -> str:
    return svg.to_svg(to_dot(tree))


def to_notebook_html(tree: Tree) -> str:
    root = Node(tree)
    is_small = len(tree) <= MOST_SHOWN_WHOLE
    view = whole(root) if is_small else top_levels(root, MOST_ACROSS, MOST_LEVELS)
    caption = f"{plural(tree.n_leaves, 'leaf', 'leaves')}, depth {tree.depth}."
    if view.n_hidden:
        caption += " These are the top levels; <code>to_svg()</code> draws them all."
    # Notebooks strip inline SVG from untrusted output, but keep an image.
    picture = b64encode(svg.to_svg(view_to_dot(view)).encode()).decode()
    return (
        f'<img alt="Decision tree" style="max-width:100%" '
        f'src="data:image/svg+xml;base64,{picture}"><p>{caption}</p>'
    )
