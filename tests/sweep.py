"""Seeded random tables, settings and edits for every algorithm, reached through `Setup`.

The tables have enough rows, categories and classes to outgrow each buffer that a kernel writes.
"""

import random

import numpy as np
import pandas as pd

from dtengine.estimators import from_fit
from dtengine.estimators.saving import from_json, to_json
from dtengine.explain.shap.values import Shap, why_undefined
from dtengine.explain.splits.reasons import why_not
from dtengine.learn.declaration import OneOf
from dtengine.learn.edits import edit_at
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import METHOD
from dtengine.model.conditions import Conditions
from dtengine.model.nodes import Node
from dtengine.runtime.memo import Memo
from dtengine.study.choices import Choices
from dtengine.study.setup import Setup
from dtengine.study.starts import in_force

# A level is shared among threads from 80,000 cells on, and boosting bins from 10,000 rows on.
SIZES = 4, 30, 300, 300, 1_500, 1_500, 6_000, 20_000
MAX_ROWS = {"oblique": 600, "linear": 3_000}  # these take each node in turn, in Python
# Around the limits of the exhaustive search, of grouping, of the category bits and of a byte.
CATEGORY_COUNTS = 2, 3, 7, 13, 25, 63, 130, 300
FEW = {"trees": (1, 3, 30), "rounds": (1, 3), "trials": (1, 3)}
LIMITS = {
    "max_depth": (None, None, None, 1, 3, 12),
    "min_leaf": (0.1, 1, 1, 2, 5, 50),
    "min_split": (0, 2, 2, 20),
    "min_gain": (0, 0, 1e-4),
    "max_leaves": (None, 2, 500),
    "cp": (0, 0, 1e-4, "cv"),
    "alpha": (0.05, 0.5, 1),
    "alpha_merge": (0.05, 0.5, 1),
    "max_features": ("sqrt", 1, 0.5, 1.0),
    "missing": ("learned", "learned", "surrogates"),
}
KEEP_ROWS_WHOLE = "cart", "oblique", "forest"  # so missing values do not multiply their work


def random_column(rng, n_rows):
    """Its cells, and what it adds to the target."""
    numbers = rng.normal(size=n_rows)
    kind = rng.choice(["number"] * 3 + ["category"] * 3 + ["ties", "ordered", "date", "odd"])
    if kind in ("category", "ordered"):
        count = rng.choice(CATEGORY_COUNTS)
        codes, names = rng.integers(0, count, n_rows), [f"c{code}" for code in range(count)]
        cells = pd.Categorical.from_codes(codes, names, ordered=kind == "ordered")
        return pd.Series(cells), rng.normal(size=count)[codes]
    if kind == "date":
        return pd.Series(pd.to_datetime((numbers * 300).round(), unit="D")), numbers
    if kind == "odd":
        odd = rng.choice([np.nan, 0.0, np.inf, 1e300])
        return pd.Series(numbers).mask(rng.random(n_rows) < rng.choice([0.3, 1]), odd), numbers
    return pd.Series(numbers.round() if kind == "ties" else numbers), numbers


def random_frame(rng, task, n_rows, most_missing=60):
    columns = [random_column(rng, n_rows) for _ in range(rng.choice([1, 2, 4, 4, 12]))]
    frame = pd.DataFrame({f"x{place}": cells for place, (cells, _) in enumerate(columns)})
    # A row with missing values may go down every branch, so a large table has few of them.
    missing = min(rng.choice([0, 0, 0.05, 0.4]), most_missing / n_rows)
    frame = frame.mask(rng.random(frame.shape) < missing)
    y = sum(part for _, part in columns) + rng.normal(size=n_rows) * rng.choice([0, 0.3, 3])
    if task == "classification":
        n_classes = min(rng.choice([2, 2, 3, 9, 20]), n_rows // 2)
        y = [f"k{rank * n_classes // n_rows}" for rank in y.argsort().argsort()]
    return frame.assign(y=y, w=rng.choice([0, 1e-3, 0.5, 1, 7, 100], n_rows))


def random_value(draw, setting, config):
    values = setting.values_for(config)
    if options := (FEW | LIMITS).get(setting.name):
        return draw.choice(options)
    if setting.switch or isinstance(values, OneOf):
        return draw.choice([*(setting.switch or values.labels)])
    return draw.choice([*(setting.menu or setting.stops or [config.value(setting.name)])])


def random_setup(algorithm, seed, sizes=SIZES):
    draw = random.Random(f"{algorithm} {seed}")
    task, rng = draw.choice(PRESETS[algorithm].tasks), np.random.default_rng(draw.getrandbits(32))
    n_rows = min(draw.choice(sizes), MAX_ROWS.get(algorithm, np.inf))
    most_missing = n_rows if algorithm in KEEP_ROWS_WHOLE else 60
    frame, memo = random_frame(rng, task, n_rows, most_missing), Memo()
    choices = Choices("y", draw.choice([None, None, "w"]), algorithm=algorithm)
    choices = choices.switch_columns(frame.columns, True).switch_columns(["w"], False)
    choices = choices.but(settings={"scoring": "none"})
    choices = choices.but_about("y", task=task, balanced=draw.random() < 0.2)
    share_changed = draw.choice([0, 0.5, 1])  # the starting values matter most
    config = Setup(frame, choices, memo).config()
    if draw.random() < share_changed:
        choices = choices.choose(METHOD, algorithm, "y", random_value(draw, METHOD, config))
    for setting in in_force(config := Setup(frame, choices, memo).config()):
        if setting.name in FEW or draw.random() < share_changed:
            choices = choices.choose(setting, algorithm, "y", random_value(draw, setting, config))
    if PRESETS[algorithm].takes_constraints and draw.random() < 0.6:
        directions = {name: draw.choice([-1, 1]) for name in frame if draw.random() < 0.5}
        choices = choices.but_about("y", monotone=directions)
    return Setup(frame, choices, memo), draw


def random_edit(draw, fit):
    """The best split of a column, or up to a hundred branches that are given."""
    node = draw.choice([node for node in Node(fit.tree).walk() if node.depth < 3])
    column, how = draw.choice(fit.tree.columns), {}
    count = draw.choice([0, 1, 2, 9, 100])
    if column.kind == "number":
        how = {"threshold": tuple(np.linspace(-2, 2, count).tolist()) or None}
    elif column.kind == "category":
        groups = (column.categories[first::count] for first in range(count))
        how = {"groups": tuple(filter(None, groups))}
    return edit_at(node, fit.trainer.grown(), column.name, **how)


def largest_wrong_step(model, rows, directions):
    """Move each constrained feature of each encoded row across all the model's thresholds."""
    worst, names = 0.0, [column.name for column in model.columns]
    conditions = Conditions.join([tree.conditions for tree in model.trees])
    for name, direction in directions.items():
        column = names.index(name)
        cuts = [*conditions.threshold[conditions.column == column], *conditions.coefficients, 0]
        cuts = np.unique(cuts)
        cuts = cuts[:: len(cuts) // 300 + 1]
        values = np.concatenate([[-np.inf], cuts, [np.inf]])
        swept = np.repeat(rows, len(values), axis=0)
        swept[:, column] = np.tile(values, len(rows))
        predicted = model.target.reported(model.estimate(swept))[:, -1].reshape(len(rows), -1)
        worst = max(worst, (-direction * np.diff(predicted)).max())
    return worst


def use_in_every_way(setup, draw):
    """Returns the number of nodes. Loading a model file proves that its trees are well formed."""
    study = setup.study()
    fit = study.fit(setup.config())
    for _ in range(draw.choice([0, 0, 1, 3]) if "tree" in fit.config.family.views else 0):
        edits = {setup.algorithm: (*fit.config.edits, random_edit(draw, fit))}
        setup = Setup(setup.frame, setup.choices.but_about("y", edits=edits), Memo())
        fit = study.fit(setup.config())
    model, member = fit.model, fit if fit.is_one_tree else fit.member(0)
    is_grown = "card" not in fit.config.family.views  # no search explains a scorecard's lines
    for index in {0, draw.randrange(len(member.tree))} if is_grown else ():
        assert member.why(node := Node(member.tree, index))
        assert len((search := member.search(node)).candidates) >= len(model.columns)
        assert all(why_not(candidate, search) for candidate in search.candidates)

    cells = study.encode(np.arange(min(len(setup.frame), 1_000)))
    is_hidden = np.random.default_rng(0).random(cells.shape) < 0.2
    cells = np.vstack([cells, np.where(is_hidden, np.nan, cells)[:100]])
    loaded = from_json(to_json(from_fit(setup.algorithm, fit, setup.problem, setup.holdout)))
    np.testing.assert_array_equal(loaded.model_.estimate(cells), model.estimate(cells))
    directions = dict(fit.config.growth.monotone or ())
    assert largest_wrong_step(model, np.vstack([cells[:10], cells[-20:]]), directions) == 0
    if not why_undefined(model):
        for count in 1, 5:
            assert np.isfinite(Shap(model).values_for(cells[-count:], 0)).any()
    return sum(map(len, model.trees))
