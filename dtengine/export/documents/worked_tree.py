"""The working of a whole tree, node by node."""

from collections.abc import Iterator
from functools import partial

from dtengine.explain.notation import LogBase, Notation
from dtengine.explain.rules import conditions_of
from dtengine.explain.splits import reasons
from dtengine.explain.splits.candidates import candidates_of
from dtengine.explain.splits.node_search import NodeSearch, SplitCandidate
from dtengine.explain.working import arithmetic
from dtengine.explain.working.significance import rows_of_tests
from dtengine.export.documents.blocks import (
    Block,
    DocumentFormat,
    Heading,
    Outline,
    TextTable,
    blocks_of,
)
from dtengine.export.text.indented import export_text
from dtengine.model import wording
from dtengine.model.nodes import Node
from dtengine.runtime.language import _, count
from dtengine.runtime.progress import checkpoint
from dtengine.study.fit import FEW_CELLS, Fit

MAX_NODES = 150
MAX_NODES_OF_LARGE = 31  # tables, where each node's search takes long
MAX_RANKED = 30  # columns
MAX_WORKED = 10  # columns
MAX_CANDIDATES = 40


def worked_tree(
    fit: Fit, title: str, form: DocumentFormat, log_base: LogBase, decimals: int
) -> str:
    blocks = _whole(fit, form.notation.styled(log_base, decimals))
    return form.write(_("{title}: the working", title=title), blocks)


def _whole(fit: Fit, notation: Notation) -> Iterator[Block]:
    tree, data = fit.tree, fit.trainer.data
    most = MAX_NODES if data.X.size <= FEW_CELLS else MAX_NODES_OF_LARGE
    yield arithmetic.how_written(notation, fit.trainer.growth.uses_entropy)
    if unit_note := tree.target.format.working_note:
        yield unit_note
    if (data.weight != 1).any():
        yield _("These are weights, not counts.")
    if len(tree) > most:
        yield _("The top {some} of {all} nodes.", some=most, all=count(len(tree)))
    else:
        yield Outline(export_text(tree))
    for index in range(min(len(tree), most)):
        checkpoint()
        node = Node(tree, index)
        where = wording.all_of(conditions_of(node, most=6)) or _("The root")
        yield Heading(_("Node {id}: {conditions}", id=node.id, conditions=where))
        if node.split:
            yield from split_blocks(fit, node, notation, every_column=True)
        else:
            rows = reasons.counts_text(node)
            yield _(
                "A leaf of {rows}, which answers {answer}.", rows=rows, answer=node.value.answer
            )
            yield fit.why(node)


def split_blocks(
    fit: Fit, node: Node, notation: Notation, every_column: bool = False
) -> Iterator[Block]:
    """How the columns scored at a node, and the working of its own split or of each column's."""
    search, twin = fit.search(node), node.twin_in(fit.trainer.grown())
    figure = partial(notation.score, criterion=search.growth.criterion)
    if twin and twin.depth != node.depth and not node.tree.is_edited[node.index]:
        yield reasons.how_raised(node, twin)
    yield reasons.why_split(node, search, figure)
    ranked = sorted(
        (each for each in search.candidates if each.split), key=lambda each: -each.score
    )
    scores = [
        [search.data.columns[each.column].name, figure(each.score), _(each.status)]
        for each in ranked
    ]
    header = [_("column"), reasons.score_name(search), ""]
    if search.growth.test:
        header, scores, _columns = rows_of_tests(search)
    if len(scores) > MAX_RANKED:
        yield _("The top {some} of {all} columns.", some=MAX_RANKED, all=count(len(scores)))
    yield TextTable(header, scores[:MAX_RANKED])
    own = search.offer_on(node.splits[0].column.name, node)
    if not every_column:
        yield from _offer_blocks(search, own, node, notation)
        return
    offers = [own, *(each for each in ranked if each.column != own.column)]
    if len(offers) > MAX_WORKED:
        yield _("The working follows for {some} of these columns.", some=MAX_WORKED)
    for offer in sorted(offers[:MAX_WORKED], key=lambda each: each.column):
        yield Heading(search.data.columns[offer.column].name, 3)
        found = candidates_of(search, offer.column)
        if found and len(found.listed) <= MAX_CANDIDATES:
            yield from (Heading(found.title, 4), found.note, TextTable(*found.rows(notation)))
        yield from _offer_blocks(search, offer, node, notation)


def _offer_blocks(
    search: NodeSearch, offer: SplitCandidate, node: Node, notation: Notation
) -> Iterator[Block]:
    yield TextTable(*arithmetic.branch_rows(offer, node.tree, notation))
    yield from blocks_of(arithmetic.offer_working(search, offer, notation))
