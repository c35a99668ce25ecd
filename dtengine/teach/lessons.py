"""The list of all lessons, in the order of a course.

The Lessons menu and links find a lesson here by name, so a name must never change. A lesson on a
Chinese table has a twin: the same lesson on the English translation of that table.
"""

from dtengine.tables.examples import ENGLISH
from dtengine.teach.course import beyond, pruning, splitting

COURSE = {
    "entropy": splitting.ENTROPY,
    "loan_gains": splitting.LOAN,
    "id_trap": splitting.ID_TRAP,
    "gini": splitting.GINI,
    "thresholds": splitting.THRESHOLDS,
    "gaps": splitting.MISSING_VALUES,
    "overfitting": pruning.OVERFITTING,
    "pruning_exercise": pruning.PRE_AND_POST,
    "complexity": pruning.COMPLEXITY,
    "regression": beyond.REGRESSION,
    "forests": beyond.FORESTS,
    "cut_once": pruning.CUT_ONCE,
}

# A name stands for one table, so that a link opens the same for everyone.
LESSONS = COURSE | {
    name + ENGLISH: twin for name, lesson in COURSE.items() if (twin := lesson.in_english())
}


def in_language(name: str, in_chinese: bool) -> str:
    """A lesson's name, or that of its twin, whose table is in the reader's language."""
    name = name.removesuffix(ENGLISH)
    return name if in_chinese or name + ENGLISH not in LESSONS else name + ENGLISH


def course(in_chinese: bool) -> list[str]:
    """The lessons' names in the order of teaching."""
    return [in_language(name, in_chinese) for name in COURSE]
