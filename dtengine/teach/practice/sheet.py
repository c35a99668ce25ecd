"""The parts of an exercise's worked solution, and the teacher's printable sheet of variants.

The practice page shows the same parts one node at a time.
"""

from collections.abc import Iterator

from dtengine.explain.notation import PLAIN, Notation, Working
from dtengine.explain.working import arithmetic
from dtengine.export.documents.blocks import (
    Block,
    DocumentFormat,
    Heading,
    Outline,
    TextTable,
    blocks_of,
)
from dtengine.model.wording import all_of
from dtengine.runtime.language import _
from dtengine.store.practice import Practice
from dtengine.teach.practice.exercises import (
    CLASSES,
    Exercise,
    ExerciseNode,
    column_name,
    exercise,
    value_name,
)
from dtengine.teach.practice.marking import SCORES, TASKS


def exercise_of(practice: Practice) -> Exercise:
    return exercise(practice.seed, practice.variant, practice.criterion, practice.size)


def task(practice: Practice, notation: Notation) -> str:
    sentences = [
        _("Grow a tree that predicts whether a fruit is sweet."),
        _(TASKS[practice.criterion]),
        _("Give each value a branch, and stop where all rows have the same class."),
    ]
    if practice.criterion == "gain":
        is_bits = notation.log_base == "2"
        sentences.append(
            _("Use logarithms to base 2.") if is_bits else _("Use natural logarithms.")
        )
    return " ".join(sentences)


def name_of(node: ExerciseNode) -> str:
    if not node.path:
        return _("The root")
    where = all_of(node.conditions)
    return _("{node}: rows {numbers}", node=where, numbers=node.row_numbers)


def scores_at(given: Exercise, node: ExerciseNode, notation: Notation) -> TextTable:
    rows = [
        [column_name(column), notation.score(given.score(node, column), given.criterion)]
        for column in node.candidates
    ]
    return TextTable([_("feature"), _(SCORES[given.criterion])], rows)


def branches_at(given: Exercise, node: ExerciseNode, column: int) -> TextTable:
    counts = given.counts(node, column)
    names = [_("D: all")]
    names += [f"D{PLAIN.subscript(n)}: {value_name(column, at)}" for n, at in enumerate(counts, 1)]
    table = given.table(node, column).with_total
    rows = [
        [name, *map(PLAIN.weight, [*row, row.sum()])]
        for name, row in zip(names, table, strict=True)
    ]
    return TextTable([column_name(column), *map(_, CLASSES), _("Total")], rows)


def working_at(given: Exercise, node: ExerciseNode, column: int, notation: Notation) -> Working:
    return arithmetic.working(given.table(node, column), [given.criterion], notation)


def outline(given: Exercise) -> str:
    """The whole tree as indented text."""
    lines = []
    for node in sorted(given.nodes[1:], key=lambda each: each.path):
        line = "|   " * (len(node.path) - 1) + node.conditions[-1]
        lines.append(f"{line}: {given.prediction(node)}" if node.column is None else line)
    return "\n".join(lines)


def sheet(practice: Practice, style: Notation, form: DocumentFormat) -> str:
    """Write the sheet. The answers follow on their own pages, so they can be printed apart."""
    blocks = _sheet(practice, form.notation.styled(style.log_base, style.decimals))
    return form.write(_("Decision trees: exercise {seed}", seed=practice.seed), blocks)


def _sheet(practice: Practice, notation: Notation) -> Iterator[Block]:
    numbers = range(1, practice.n_variants + 1)
    variants = {number: exercise_of(practice.but(variant=number)) for number in numbers}
    for number, given in variants.items():
        yield Heading(
            _("Variant {number}", number=number), starts_page=number > 1 and number % 2 == 1
        )
        yield task(practice, notation)
        yield TextTable(*given.listed(range(len(given.rows))))
    for number, given in variants.items():
        yield Heading(_("Answer to variant {number}", number=number), starts_page=True)
        yield Outline(outline(given))
        yield arithmetic.how_written(notation, given.criterion != "gini")
        for node in given.splits:
            assert node.column is not None
            yield Heading(name_of(node), 3)
            for column in node.candidates:
                yield branches_at(given, node, column)
                yield from blocks_of(working_at(given, node, column, notation))
            yield scores_at(given, node, notation)
            yield _("So this node splits on {column}.", column=column_name(node.column))
