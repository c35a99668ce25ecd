"""A document with the calculation behind every node of a tree, as a student would write it.

The report borrows `split_blocks` for the splits at the top of its tree.
"""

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
MAX_NODES_OF_LARGE = 31  # for a large table, where each node's search takes long
MAX_RANKED = 30  # features
MAX_WORKED = 10  # features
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
        yield _("The numbers below are sums of row weights, not counts of rows.")
    if len(tree) > most:
        yield _("The top {some} of {all} nodes are shown.", some=most, all=count(len(tree)))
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
                "This leaf has {rows}, and predicts {answer}.", rows=rows, answer=node.value.answer
            )
            yield fit.why(node)


def split_blocks(
    fit: Fit, node: Node, notation: Notation, every_column: bool = False
) -> Iterator[Block]:
    """The features' scores at a node, and the calculation for its own split or for every one."""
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
    header = [_("feature"), reasons.score_name(search), ""]
    if search.growth.test:
        header, scores, _columns = rows_of_tests(search)
    if len(scores) > MAX_RANKED:
        yield _(
            "The top {some} of {all} features are shown.", some=MAX_RANKED, all=count(len(scores))
        )
    yield TextTable(header, scores[:MAX_RANKED])
    own = search.candidate_on(node.splits[0].column.name, node)
    if not every_column:
        yield from _candidate_blocks(search, own, node, notation)
        return
    candidates = [own, *(each for each in ranked if each.column != own.column)]
    if len(candidates) > MAX_WORKED:
        yield _("The calculation is shown for {some} of these features.", some=MAX_WORKED)
    for candidate in sorted(candidates[:MAX_WORKED], key=lambda each: each.column):
        yield Heading(search.data.columns[candidate.column].name, 3)
        found = candidates_of(search, candidate.column)
        if found and len(found.listed) <= MAX_CANDIDATES:
            yield from (Heading(found.title, 4), found.note, TextTable(*found.rows(notation)))
        yield from _candidate_blocks(search, candidate, node, notation)


def _candidate_blocks(
    search: NodeSearch, candidate: SplitCandidate, node: Node, notation: Notation
) -> Iterator[Block]:
    candidate = arithmetic.in_table_order(search, candidate)
    yield TextTable(*arithmetic.branch_rows(candidate, node.tree, notation))
    yield from blocks_of(arithmetic.candidate_working(search, candidate, notation))
