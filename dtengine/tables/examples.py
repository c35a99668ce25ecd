"""The tables that come with dtengine."""

from dataclasses import dataclass
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the tables inside the package; a checkout keeps them beside it.
FOLDER = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent / "data"


@dataclass(frozen=True)
class Example:
    title: str
    credit: str


_ZHOU = "Zhou Zhihua, Machine Learning (机器学习, 2016), chapter 4."
_TRANSLATED = f"{_ZHOU} Translated for dtengine."

EXAMPLES = {
    "penguins": Example(
        "Penguins",
        "Kristen Gorman and Palmer Station LTER; published by Horst, Hill and Gorman (CC0).",
    ),
    "iris": Example("Iris", "Collected by Edgar Anderson (1935); R. A. Fisher (1936)."),
    "heart_cleveland": Example(
        "Cleveland heart disease", "Janosi, Steinbrunn, Pfisterer and Detrano (1988)."
    ),
    "breast_cancer_wisconsin": Example(
        "Wisconsin breast cancer",
        "William H. Wolberg, University of Wisconsin Hospitals; Wolberg and Mangasarian (1990).",
    ),
    "auto_mpg": Example(
        "Auto MPG (regression)", "David Donoho and Ernesto Ramos (1982), through StatLib."
    ),
    "play_tennis": Example(
        "Play tennis", "After J. R. Quinlan, Induction of Decision Trees (1986)."
    ),
    "fish": Example("Fish", "Peter Harrington, Machine Learning in Action (2012)."),
    "two_clusters": Example("Two clusters", "A ten-point example from decision-tree tutorials."),
    "watermelon_2": Example("西瓜数据集 2.0", _ZHOU),
    "watermelon_2_alpha": Example("西瓜数据集 2.0α（缺失值）", _ZHOU),
    "watermelon_3": Example("西瓜数据集 3.0（连续值）", _ZHOU),
    "watermelon_2_en": Example("Watermelon 2.0", _TRANSLATED),
    "watermelon_2_alpha_en": Example("Watermelon 2.0α (gaps)", _TRANSLATED),
    "watermelon_3_en": Example("Watermelon 3.0 (numbers)", _TRANSLATED),
}


def example_path(name: str) -> Path:
    return FOLDER / f"{name}.csv"
