"""The list of all lessons, in the order of a course.

The Lessons menu and links find a lesson here by name, so a name must never change. A lesson has a
twin if its table has a translation: the same lesson on that table, with a suffix on its name.
"""

from dtengine.tables.examples import CHINESE, ENGLISH, EXAMPLES
from dtengine.teach.course import basics, beyond, criteria, pruning, splitting

COURSE = {
    "reading": basics.READING,
    "entropy": criteria.ENTROPY,
    "loan_gains": criteria.LOAN,
    "id_trap": criteria.ID_TRAP,
    "gini": criteria.GINI,
    "thresholds": splitting.THRESHOLDS,
    "gaps": splitting.MISSING_VALUES,
    "judging": basics.JUDGING,
    "overfitting": pruning.OVERFITTING,
    "pruning_exercise": pruning.PRE_AND_POST,
    "complexity": pruning.COMPLEXITY,
    "regression": beyond.REGRESSION,
    "forests": beyond.FORESTS,
    "boosting": beyond.BOOSTING,
    "cut_once": basics.CUT_ONCE,
}

# A name stands for one table, so that a link opens the same for everyone.
LESSONS = COURSE | {
    name + suffix: lesson.on_table(lesson.example + suffix)
    for name, lesson in COURSE.items()
    for suffix in (ENGLISH, CHINESE)
    if lesson.example + suffix in EXAMPLES
}


def in_language(name: str, in_chinese: bool) -> str:
    """A lesson's name, or that of its twin, whose table is in the reader's language."""
    name = name.removesuffix(ENGLISH).removesuffix(CHINESE)
    twin = name + (CHINESE if in_chinese else ENGLISH)
    return twin if twin in LESSONS else name


def course(in_chinese: bool) -> list[str]:
    """The lessons' names in the order of teaching."""
    return [in_language(name, in_chinese) for name in COURSE]
