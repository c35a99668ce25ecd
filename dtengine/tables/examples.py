"""The example tables that come with dtengine: their files, titles, credits and translations."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from pathlib import Path

from dtengine.runtime.language import N_

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the tables inside the package; a checkout keeps them beside it.
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


@dataclass(frozen=True)
class Example:
    """Both texts are translated when they are shown."""

    title: str
    credit: str


_ZHOU = N_("Zhou Zhihua, Machine Learning (机器学习, 2016), chapter 4.")
_TRANSLATED = N_(
    "Zhou Zhihua, Machine Learning (机器学习, 2016), chapter 4. Translated for dtengine."
)
_LI = N_("Li Hang, Statistical Learning Methods (统计学习方法), table 5.1.")
ENGLISH = "_en"  # ends the name of a Chinese table's translation
CHINESE = "_zh"  # and this ends the name of an English table's

EXAMPLES = {
    "penguins": Example(
        N_("Penguins"),
        N_("Kristen Gorman and Palmer Station LTER; published by Horst, Hill and Gorman (CC0)."),
    ),
    "iris": Example(N_("Iris"), N_("Collected by Edgar Anderson (1935); R. A. Fisher (1936).")),
    "heart_cleveland": Example(
        N_("Cleveland heart disease"), N_("Janosi, Steinbrunn, Pfisterer and Detrano (1988).")
    ),
    "breast_cancer_wisconsin": Example(
        N_("Wisconsin breast cancer"),
        N_(
            "William H. Wolberg, University of Wisconsin Hospitals; Wolberg and Mangasarian (1990)."
        ),
    ),
    "auto_mpg": Example(
        N_("Auto MPG (regression)"), N_("David Donoho and Ernesto Ramos (1982), through StatLib.")
    ),
    "play_tennis": Example(
        N_("Play tennis"), N_("After J. R. Quinlan, Induction of Decision Trees (1986).")
    ),
    "fish": Example(N_("Fish"), N_("Peter Harrington, Machine Learning in Action (2012).")),
    "two_clusters": Example(
        N_("Two clusters"), N_("A ten-point example from decision-tree tutorials.")
    ),
    "ten_points": Example(
        N_("Ten points (regression)"),
        N_("Li Hang, Statistical Learning Methods (统计学习方法), example 8.2."),
    ),
    "loan": Example(N_("贷款申请样本数据"), _LI),
    "loan_en": Example(
        N_("Loan applications"),
        N_(
            "Li Hang, Statistical Learning Methods (统计学习方法), table 5.1. "
            "Translated for dtengine."
        ),
    ),
    "watermelon_2": Example(N_("西瓜数据集 2.0"), _ZHOU),
    "watermelon_2_alpha": Example(N_("西瓜数据集 2.0α（缺失值）"), _ZHOU),
    "watermelon_3": Example(N_("西瓜数据集 3.0（连续值）"), _ZHOU),
    "watermelon_2_en": Example(N_("Watermelon 2.0"), _TRANSLATED),
    "watermelon_2_alpha_en": Example(N_("Watermelon 2.0α (missing values)"), _TRANSLATED),
    "watermelon_3_en": Example(N_("Watermelon 3.0 (continuous)"), _TRANSLATED),
}
EXAMPLES |= {
    name + CHINESE: Example(title, EXAMPLES[name].credit)
    for name, title in (
        ("iris", N_("鸢尾花（中文列名）")),
        ("heart_cleveland", N_("克利夫兰心脏病（中文列名）")),
        ("breast_cancer_wisconsin", N_("威斯康星乳腺癌（中文列名）")),
    )
}


def example_path(name: str) -> Path:
    return FOLDER / f"{name}.csv"


def is_chinese(name: str) -> bool:
    return name.endswith(CHINESE) or name + ENGLISH in EXAMPLES


@cache
def translations(name: str, twin: str) -> dict[str, str]:
    """For each name and value of a table, the word that its translation has in the same cell."""

    def cells(table: str) -> Iterator[str]:
        return chain(*csv.reader(example_path(table).read_text(encoding="utf-8-sig").splitlines()))

    pairs = zip(cells(name), cells(twin), strict=True)
    return {word: translated for word, translated in pairs if word != translated}
