"""The starting settings and the sentences that several lessons share."""

from dtengine.runtime.language import N_
from dtengine.teach.lesson import (
    choose,
    merged,
    settings,
    show,
)

MELON_COLUMNS = "色泽", "根蒂", "敲声", "纹理", "脐部", "触感"
FULL_TREE = merged(
    settings(scoring="none"), settings("id3", method="none"), settings("cart", method="none")
)
MELONS = merged(choose(target="好瓜", algorithm="id3"), FULL_TREE)
LOANS = merged(choose(target="类别", algorithm="id3"), FULL_TREE)
WORKING = show(sections=["arithmetic"])
CLICK_NODES = N_("Click the nodes of the tree, from the root down to a leaf.")
TRY_FEATURES = N_("Try each feature. The calculation is shown under the tree.")
HEART = merged(
    choose(target="disease", algorithm="cart"),
    settings(scoring="folds"),
    settings("cart", method="none"),
)
SEEDS = {str(seed): settings(seed=seed) for seed in range(5)}
