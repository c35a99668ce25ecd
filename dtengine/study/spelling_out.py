"""Adds every starting setting to the choices when a link is made, and removes them on opening.

A link must give the same model in later releases, whose rules for the starting settings differ.
"""

from collections.abc import Iterable
from dataclasses import asdict

from dtengine.learn.presets import PRESETS
from dtengine.study.choices import Choices, Settings, Starts
from dtengine.study.setup import Setup
from dtengine.study.starts import values_of


def spelled_out(setup: Setup, with_every_algorithm: bool = False) -> Choices:
    """The choices, with the starting value of everything that is in force."""
    algorithms: Iterable[str] = {setup.algorithm, *setup.starts.algorithms}
    if with_every_algorithm:
        algorithms = setup.algorithms
    has_classes = setup.task == "classification" and bool(setup.class_names)
    starts = _empty_starts(setup).but(
        balanced=setup.problem.balanced,
        positive=setup.positive if has_classes else None,
        holdout=asdict(setup.usual_holdout),
        algorithms={name: _starting_values(setup, name) for name in algorithms},
    )
    return setup.choices.but(
        target=setup.target,
        weight=setup.problem.weight or setup.choices.weight,
        weight_kind=setup.weight_kind if setup.problem.weight else setup.choices.weight_kind,
        algorithm=setup.algorithm,
        guesses=setup.choices.guesses or setup.usual_guesses,
        starts=starts,
    )


def _empty_starts(setup: Setup) -> Starts:
    """Starts that name their target and task, but hold no settings."""
    return Starts(setup.target, setup.task, setup.choices.about(setup.target).above)


def _starting_values(setup: Setup, algorithm: str) -> Settings:
    values = values_of(setup.starting_config(algorithm), PRESETS[algorithm], setup.task)
    pruning = setup.config(algorithm).pruning
    if "risk" in values:  # its starting value depends on other choices, not on the table alone
        values["risk"] = pruning.risk
    return values


def without_the_usual(setup: Setup) -> Choices:
    """The choices, without what a link spelled out and today's rules would give anyway."""
    choices = setup.choices.but(starts=still_needed(setup))
    if choices.weight_kind == "sampling":
        choices = choices.but(weight_kind=None)
    # A table that came in a link lacks what its file said of the columns, so it keeps the guesses.
    if setup.is_example and choices.guesses and choices.guesses == setup.usual_guesses:
        return choices.but(guesses=None)
    return choices


def still_needed(setup: Setup) -> Starts | None:
    """Of a link's starting settings, those that today's rules would not give anyway.

    Without the others, a visitor who came by a link goes on just as one who did not.
    """
    if (given := setup.starts) != setup.choices.starts:  # they are for another target
        return setup.choices.starts
    empty = _empty_starts(setup)
    usual = setup.with_starts(empty)

    def differs(algorithm: str) -> bool:
        ours, theirs = usual.config(algorithm), setup.config(algorithm)
        parts = ("growth", "pruning", "family", "calibrate")
        return any(getattr(ours, part) != getattr(theirs, part) for part in parts)

    has_positive = given.positive in setup.class_names if given.positive else False
    needed = empty.but(
        balanced=given.balanced if usual.problem.balanced != setup.problem.balanced else None,
        positive=given.positive if has_positive and usual.positive != setup.positive else None,
        holdout=given.holdout if usual.holdout != setup.holdout else {},
        algorithms={name: values for name, values in given.algorithms.items() if differs(name)},
    )
    return None if needed == empty and setup.with_starts(None).task == setup.task else needed
