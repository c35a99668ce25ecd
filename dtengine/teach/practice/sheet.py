"""An exercise's task and questions, and its two documents.

The teacher's sheet has several variants with their solutions. A student's working has the answers
that they gave, to hand in.
"""

from collections.abc import Iterator

from dtengine.explain.notation import Notation
from dtengine.explain.working import arithmetic
from dtengine.export.documents.blocks import (
    Block,
    DocumentFormat,
    Heading,
    Outline,
    TextTable,
    blocks_of,
)
from dtengine.runtime.language import N_, _
from dtengine.store.practice import Practice
from dtengine.teach.practice import pruning_questions, split_questions
from dtengine.teach.practice.exercises import PRUNING, Exercise, exercise_of
from dtengine.teach.practice.marking import Question, mark
from dtengine.teach.practice.picture import outline
from dtengine.teach.practice.pruning import Subtree

KINDS = {
    "multiway": N_("Multiway splits (ID3, C4.5)"),
    "thresholds": N_("Thresholds on numbers"),
    "two_way": N_("Two-way splits (CART)"),
    "regression": N_("Regression trees"),
    "validation": N_("Pruning by a validation set"),
    "complexity": N_("Cost-complexity pruning"),
}
GOALS = {
    "gain": N_("At each node, choose the split with the highest information gain."),
    "gain_ratio": N_("At each node, choose the split with the highest gain ratio."),
    "gini": N_("At each node, choose the split with the lowest weighted Gini."),
    "squared_error": N_("At each node, choose the split with the lowest sum of squared errors."),
}
_RULES = {
    "multiway": N_("Give each value a branch, and stop where all rows have the same class."),
    "thresholds": N_(
        "A threshold lies midway between two neighbouring values. Stop where all rows have the "
        "same class."
    ),
    "two_way": N_(
        "Every split has two branches, so it divides a feature's values into two groups. Stop "
        "where all rows have the same class."
    ),
    "regression": N_(
        "Every split has two branches, and a leaf predicts the mean of its rows. Stop at a depth "
        "of 2."
    ),
    "validation": N_(
        "Prune this tree from the bottom up. Replace a node by a leaf only if that raises the "
        "whole tree's accuracy on the validation set. Each node shows the classes of its training "
        "rows, and as a leaf it predicts their majority class."
    ),
    "complexity": N_(
        "Prune this tree's weakest link again and again, until only the root is left. The weakest "
        "link has the smallest g(t) = (R(t) − R(Tₜ)) / (leaves − 1). R(t) is the number of "
        "training rows that node t misclassifies as a leaf, and R(Tₜ) is the number that the "
        "leaves below it misclassify."
    ),
}


def uses_logarithms(given: Exercise) -> bool:
    return given.kind not in PRUNING and given.method.criterion in ("gain", "gain_ratio")


def questions_of(given: Exercise, notation: Notation) -> tuple[list[Question], Subtree]:
    """The questions in their order, and the tree that results from the right answers."""
    if given.kind in PRUNING:
        return pruning_questions.questions(given, notation)
    return split_questions.questions(given, notation), given.tree


def title_of(practice: Practice) -> str:
    if practice.table:
        return _("Decision trees: {kind}", kind=_(KINDS[practice.kind]))
    return _("Decision trees: exercise {seed}", seed=practice.seed)


def task(given: Exercise, notation: Notation) -> str:
    target, sentences = given.table.target, [_(_RULES[given.kind])]
    if given.kind not in PRUNING:
        aim = _("Grow a tree that predicts “{target}”.", target=target.title)
        sentences = [aim, _(GOALS[given.method.criterion]), *sentences]
        if given.method.criterion == "gain":
            is_bits = notation.log_base == "2"
            sentences.append(
                _("Use logarithms to base 2.") if is_bits else _("Use natural logarithms.")
            )
    if not target.is_ours:  # our own tables have no ties and no empty branches
        sentences.append(_("If two choices tie, take the first."))
        if target.categories:
            sentences.append(
                _("If classes tie in a node, it predicts the one that comes first in the table.")
            )
        if given.validation:
            sentences.append(_("A row whose value has no branch takes the class of that node."))
    return " ".join(sentences)


def summary(question: Question, notation: Notation) -> TextTable:
    """The figure of each option that the question compares."""
    rows = [
        [question.options[key], notation.number(question.figures[key])] for key in question.compared
    ]
    return TextTable(["", _(question.wording.figure)], rows)


def _statement(given: Exercise, notation: Notation) -> Iterator[Block]:
    yield task(given, notation)
    if given.kind in PRUNING:
        yield Outline(outline(given, given.tree))
    else:
        yield given.table.listed(given.tree.grown[0].rows)
    if given.validation:
        yield Heading(_("Validation set"), 4)
        yield given.table.listed(given.validation)


def _solution(question: Question, notation: Notation) -> Iterator[Block]:
    for key in question.compared:
        table, formulas = question.worked(key)
        yield table
        yield from blocks_of(formulas)
    if len(question.compared) > 1:
        yield summary(question, notation)
    yield question.conclusion


def sheet(practice: Practice, style: Notation, form: DocumentFormat) -> str:
    """Write the sheet. The answers follow on their own pages, so they can be printed apart."""
    blocks = _sheet(practice, form.notation.styled(style.log_base, style.decimals))
    return form.write(title_of(practice), blocks)


def _sheet(practice: Practice, notation: Notation) -> Iterator[Block]:
    numbers = range(1, 2 if practice.table else practice.n_variants + 1)
    variants = {number: exercise_of(practice.but(variant=number)) for number in numbers}
    for number, given in variants.items():
        if not practice.table:  # a teacher's own table has no variants
            starts_page = number > 1 and number % 2 == 1
            yield Heading(_("Variant {number}", number=number), starts_page=starts_page)
        yield from _statement(given, notation)
    for number, given in variants.items():
        questions, final = questions_of(given, notation)
        title = _("Solution") if practice.table else _("Answer to variant {number}", number=number)
        yield Heading(title, starts_page=True)
        yield Outline(outline(given, final))
        yield arithmetic.how_written(notation, uses_logarithms(given))
        for question in questions:
            yield Heading(question.heading, 3)
            yield from _solution(question, notation)


def finished_working(
    practice: Practice, student: str, style: Notation, form: DocumentFormat
) -> str:
    """Write what the student hands in: each of their answers, with the calculation behind it."""
    blocks = _finished(practice, student, form.notation.styled(style.log_base, style.decimals))
    return form.write(title_of(practice), blocks)


def _finished(practice: Practice, student: str, notation: Notation) -> Iterator[Block]:
    given = exercise_of(practice)
    questions, final = questions_of(given, notation)
    answers = {number: (key, typed) for number, key, typed in practice.answers}
    if student.strip():
        yield _("Name: {name}", name=student.strip())
    if not practice.table:
        yield Heading(_("Variant {number}", number=practice.variant))
    yield from _statement(given, notation)
    for number, question in enumerate(questions):
        yield Heading(question.heading, 3)
        key, typed = answers.get(number, (-1, ""))
        if key not in question.options:  # a link from before answers were kept, or an edited one
            yield _("No answer was recorded.")
            continue
        yield TextTable(
            [_("My answer"), _(question.wording.figure)], [[question.options[key], typed]]
        )
        # The answers come from the address, so they are marked again and not taken on trust.
        yield mark(question, key, typed).sentence
        if number in practice.shown:
            yield _("I saw the solution to this question.")
        table, formulas = question.worked(key)
        yield table
        yield from blocks_of(formulas)
    yield Heading(_("Final tree"), 3)
    yield Outline(outline(given, final))
