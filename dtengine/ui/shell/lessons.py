"""Examples that open with their settings already made."""

from dataclasses import dataclass

from dtengine.learn.edits import Edit
from dtengine.runtime.language import N_
from dtengine.store.view import View
from dtengine.study.choices import AboutTarget, Choices


@dataclass(frozen=True)
class Lesson:
    title: str
    text: str
    example: str
    choices: Choices
    view: View


LESSONS = {
    "pruning_exercise": Lesson(
        N_("The book's pruning exercise"),
        N_(
            "Ten melons train and seven validate. 色泽 and 脐部 tie at the root, and the book "
            "takes 脐部; it gives tied classes to 是 and prunes only where that is better."
        ),
        "watermelon_2",
        Choices(
            algorithm="id3",
            settings={
                "validation_rows": "4, 5, 8, 9, 11-13",
                "id3.method": "reduced_error",
                "reduced_error": "keep_ties",
            },
            by_target={"好瓜": AboutTarget(tie_class="是", edits={"id3": (Edit(column="脐部"),)})},
        ),
        View("pruning"),
    ),
    "id_trap": Lesson(
        N_("The id-column trap"),
        N_(
            "编号 only numbers the melons. As a category it has the highest gain, and its tree "
            "says nothing about a new melon. Gain ratio charges it for its 17 branches and "
            "takes 纹理."
        ),
        "watermelon_2",
        Choices(algorithm="id3", columns={"编号": True}),
        View("compare", compare_mode="criteria"),
    ),
    "cut_once": Lesson(
        N_("The tutorial's ID3 on breast cancer"),
        N_(
            "Each measurement is cut once into high and low, ID3 grows unpruned, and the last 79 "
            "rows test it. Those rows are easy, so see the cross-validated score too."
        ),
        "breast_cancer_wisconsin",
        Choices(
            algorithm="id3",
            settings={
                "numeric": "best_gain",
                "id3.method": "none",
                "scoring": "last",
                "last_rows": 79,
                "also_folds": True,
            },
        ),
        View(),
    ),
}
