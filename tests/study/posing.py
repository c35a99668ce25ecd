"""A table as the page and the command would start it, with some settings changed."""

from pathlib import Path

from dtengine.runtime.memo import Memo
from dtengine.study.choices import DECLARED, Choices
from dtengine.study.setup import Setup

REFERENCE = Path(__file__).parents[1] / "reference"


def pose(frame, target="y", algorithm="cart", about=None, is_example=False, **settings):
    choices = Choices(target, algorithm=algorithm).but_about(target, **about or {})
    for name, value in settings.items():
        choices = choices.choose(
            DECLARED.get(name) or DECLARED[f"{algorithm}.{name}"], algorithm, target, value
        )
    return Setup(frame, choices, Memo(), is_example=is_example)


def fitted(setup):
    study = setup.study()
    return study, study.fit(setup.config())
