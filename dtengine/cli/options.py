"""The options of `dtengine fit` that stand for settings, made from their declarations."""

from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from contextlib import suppress
from functools import partial
from typing import Any

from dtengine.learn.decision import DECISION_SETTINGS
from dtengine.learn.declaration import FLAG, TEXT, OneOf, Setting
from dtengine.learn.intervals import COVERAGE
from dtengine.learn.monotone import NOT_A_FEATURE
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import METHOD, METHOD_OF_SETTING, method_of
from dtengine.model.wording import listing
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import N_, _
from dtengine.study.choices import DECLARED, Choices, key_of
from dtengine.study.plan import HOLDOUT_SETTINGS
from dtengine.study.setup import Setup
from dtengine.study.starts import in_force
from dtengine.tables.model import quote

# By parameter, which the settings of two families may share.
OPTIONS = {setting.parameter: setting for setting in reversed(DECLARED.values())}


def add_settings(fit: ArgumentParser) -> None:
    fit.add_argument("--algorithm", choices=list(PRESETS), help=_("default: cart"))
    group = fit.add_argument_group(_("settings (those of the dashboard unless given)"))
    for name, setting in reversed(OPTIONS.items()):
        form: dict[str, Any] = {"type": partial(_parse, setting), "metavar": "VALUE"}
        if setting.values is FLAG:
            form = {"action": BooleanOptionalAction}
        elif isinstance(setting.values, OneOf):
            form = {"choices": [*filter(None, setting.values.labels)]}
        group.add_argument(_flag(setting), dest=name, help=_meaning(setting), **form)
    group.add_argument(
        "--coverage",
        type=_parse_coverage,
        metavar="SHARE",
        help=_("of the prediction intervals of a numeric target: 0.9 unless given, or 0 for none"),
    )
    group = fit.add_argument_group(
        _("monotone constraints"),
        _(
            "With two classes, the prediction is the probability of the --positive class if that "
            "is given, and otherwise of the class above --above, or of the second class in sorted "
            "order."
        ),
    )
    for flag, meaning in (
        ("--increasing", _("the prediction never falls as this feature rises")),
        ("--decreasing", _("the prediction never rises as this feature rises")),
    ):
        group.add_argument(flag, action="append", default=[], metavar="COLUMN", help=meaning)
    group = fit.add_argument_group(_("when to predict the positive class"))
    group.add_argument("--positive", metavar="CLASS", help=_meaning(DECISION_SETTINGS["positive"]))
    either = group.add_mutually_exclusive_group()
    for setting in DECISION_SETTINGS["cutoff"], DECISION_SETTINGS["budget"]:
        form = {"type": partial(_parse, setting), "metavar": "SHARE"}
        either.add_argument(_flag(setting), help=_meaning(setting), **form)


def _meaning(setting: Setting) -> str:
    label = _("A proportion, such as 0.25") if setting.is_percent else _(setting.label)
    meaning = _("{label}. {help}", label=label, help=_(setting.help))
    return meaning.replace("%", "%%").replace("**", "")


def _flag(setting: Setting) -> str:
    return "--" + (setting.option or setting.parameter).replace("_", "-")


def _parse(setting: Setting, text: str) -> Any:
    for kind in (str,) if setting.values is TEXT else (int, float, str):
        with suppress(ValueError):
            return setting.check(kind(text))
    raise ArgumentTypeError(_("{given!r} is not {allowed}", given=text, allowed=setting.values))


def _parse_coverage(text: str) -> float:
    return 0.0 if text == "0" else _parse(COVERAGE, text)


def with_settings(setup: Setup, arguments: Namespace) -> Choices:
    """The choices, with the options applied.

    A setting of one pruning method, such as --confidence, also selects that method.
    """
    given = {name: v for name in OPTIONS if (v := getattr(arguments, name)) is not None}
    choices, config = setup.choices, setup.config()
    settings = *config.settings.values(), *HOLDOUT_SETTINGS.values(), METHOD
    declared, names = {each.parameter: each for each in settings}, [OPTIONS[p].name for p in given]
    implied = [
        (METHOD.parameter, METHOD_OF_SETTING[name]) for name in names if name in METHOD_OF_SETTING
    ]
    if "date_column" in given:
        implied.append(("scoring", "latest"))
    for name, value in [*implied, *given.items()]:
        # An option that this algorithm does not take is left for `check_used` to report.
        if name in declared and key_of(declared[name], setup.algorithm) in DECLARED:
            choices = choices.choose(declared[name], setup.algorithm, setup.target, value)
    flagging = {name: getattr(arguments, name) for name in DECISION_SETTINGS}
    choices = choices.but_about(setup.target, monotone=_directions(setup, arguments))
    return choices.but_about(setup.target, coverage=arguments.coverage, **flagging)


def _directions(setup: Setup, arguments: Namespace) -> dict[str, int]:
    """The monotone constraints, in the form that `Choices` keeps."""
    increasing, decreasing = arguments.increasing, arguments.decreasing
    for name in (*increasing, *decreasing):
        if name not in setup.problem.columns:
            raise DataError(_(NOT_A_FEATURE, name=name))
        if name in increasing and name in decreasing:
            raise DataError(_("'{name}' cannot be both increasing and decreasing.", name=name))
    if not (increasing or decreasing):
        return {}
    positive, above = arguments.positive, setup.problem.above
    sign = setup.constraints.sign_for(
        above.current_name(positive) if above and positive else positive
    )
    return dict.fromkeys(increasing, sign) | dict.fromkeys(decreasing, -sign)


def check_used(setup: Setup, arguments: Namespace) -> None:
    """A setting that would have no effect is an error."""
    if why := setup.constraints.why_not_in_force(setup.algorithm):
        raise DataError(why)
    config, holdout = setup.config(), setup.holdout
    values = {each.parameter: config.value(each.name) for each in in_force(config)}
    values |= {
        name: getattr(holdout, name)
        for name, s in setup.holdout_settings.items()
        if s.applies(holdout)
    }
    values[METHOD.parameter] = method_of(config.pruning)
    if setup.task == "classification":
        values |= vars(config.decision) | {"positive": setup.positive}
        if setup.choices.about(setup.target).positive not in (None, setup.positive):
            message = N_("There is no class {name}. The target has {names}.")
            names = listing([*map(quote, setup.class_names)], 20)
            raise DataError(_(message, name=quote(arguments.positive), names=names))
    if arguments.coverage and setup.task != "regression":
        raise DataError(_("--coverage is for a numeric target, and this target has classes."))
    if arguments.scoring == "latest" and not setup.dates:
        raise DataError(_("The table has no column of dates to find the latest rows by."))
    values.setdefault("copies_together", arguments.copies_together)
    for name, setting in (OPTIONS | DECISION_SETTINGS).items():
        if (given := getattr(arguments, name)) is not None and values.get(name) != given:
            raise DataError(
                _(
                    "{option} does not apply to {algorithm} with this target and these other "
                    "options.",
                    option=_flag(setting),
                    algorithm=setup.algorithm,
                )
            )
