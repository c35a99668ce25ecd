"""Examples that open with their settings already made."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from dtengine.learn.edits import Edit


@dataclass(frozen=True)
class Lesson:
    title: str
    text: str
    example: str
    algorithm: str
    tab: str
    choices: Mapping[str, Any]


LESSONS = {
    "pruning_exercise": Lesson(
        "The book's pruning exercise",
        "Ten melons train and seven validate. 色泽 and 脐部 tie at the root, and the book takes "
        "脐部; it gives tied classes to 是 and prunes only where that is strictly better.",
        "watermelon_2",
        "id3",
        "Pruning",
        {
            "validation_rows": "4, 5, 8, 9, 11-13",
            "tie_class": "是",
            "id3.edits": (Edit(column="脐部"),),
            "id3.method": "reduced_error",
            "keep_ties": True,
        },
    ),
    "id_trap": Lesson(
        "The id-column trap",
        "编号 only numbers the melons. As a category it has the highest gain, and its tree says "
        "nothing about a new melon. Gain ratio charges it for its 17 branches and takes 纹理.",
        "watermelon_2",
        "id3",
        "Compare",
        {"switched_on": ("编号",), "compare_mode": "criteria"},
    ),
    "cut_once": Lesson(
        "The tutorial's ID3 on breast cancer",
        "Each measurement is cut once into high and low, ID3 grows unpruned, and the last 79 rows "
        "test it. Those rows are easy, so see the cross-validated score too.",
        "breast_cancer_wisconsin",
        "id3",
        "Tree",
        {
            "numeric": "best_gain",
            "id3.method": "none",
            "scoring": "last",
            "last_rows": 79,
            "also_folds": True,
        },
    ),
}
