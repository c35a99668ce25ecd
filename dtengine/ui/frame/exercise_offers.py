"""One-click offers above the tree, for a table that looks like a textbook's exercise."""

from functools import partial

from msgspec import UNSET

from dtengine.learn.presets import PRESETS
from dtengine.model.wording import listing
from dtengine.runtime.language import _
from dtengine.study.advice import PRIVATE_LEAF, TEXTBOOK_ROWS
from dtengine.study.setup import Setup
from dtengine.tables import counts, roles
from dtengine.tables.layout.reshaping import CLASS, COUNT
from dtengine.ui.shell.doubts import offer
from dtengine.ui.shell.state import Store
from dtengine.ui.sidebar import settings


def show(store: Store, setup: Setup) -> None:
    """At most one offer is made, so that the tree stays in sight."""
    if setup.is_example:
        return
    is_open = setup.problem.weight is None and not store.source.from_link
    is_guess = setup.choices.target is None
    if is_open and is_guess and (classes := counts.class_count_columns(setup.frame)):
        text = _("{columns} may count the rows of each class.", columns=listing(classes, 4))
        action = partial(_count_classes, store, classes)
        offer(text, _("Use them as class counts"), action, "class_counts")
    elif (
        is_open
        and (name := counts.count_column(setup.frame))
        and (is_guess or name != setup.target)
    ):
        target = setup.target
        if name == target:
            target = roles.suggest_target(setup.frame.drop(columns=name))
        text = _("{column} may be the number of rows that each line stands for.", column=name)
        action = partial(_count_rows, store, target, name)
        offer(text, _("Use it as the number of rows"), action, "row_counts")
    else:
        _offer_leaves_of_one_row(store, setup)


def _count_rows(store: Store, target: str, column: str) -> None:
    store.choose(lambda choices: choices.but(target=target, weight=column, weight_kind="counts"))


def _count_classes(store: Store, classes: tuple[str, ...]) -> None:
    store.correct(class_counts=classes)
    _count_rows(store, CLASS, COUNT)


def _offer_leaves_of_one_row(store: Store, setup: Setup) -> None:
    """A regression tree starts with larger leaves, so that none reveals one row's value."""
    if not setup.advice.hides_rows or setup.advice.n_rows >= TEXTBOOK_ROWS:
        return
    config, usual = setup.config(), PRESETS[setup.algorithm].growth.min_leaf
    setting = config.settings["min_leaf"]
    is_chosen = setup.choices.chosen(setting, setup.algorithm, setup.target) is not UNSET
    if config.growth.min_leaf == PRIVATE_LEAF > usual and not is_chosen:
        text = _("Textbooks allow a leaf of one row, so their tree may differ from this one.")
        action = partial(settings.chooser(store, setup), setting, usual)
        offer(text, _("Use the textbook's settings"), action, "textbook_settings")
