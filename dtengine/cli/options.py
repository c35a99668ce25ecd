"""The options of `dtengine fit` that stand for settings, made from their declarations."""

from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace
from contextlib import suppress
from functools import partial
from typing import Any

from dtengine.learn.decision import DECISION_SETTINGS
from dtengine.learn.declaration import FLAG, TEXT, Number, OneOf, Setting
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
GROUP_TITLES = {  # by the part that declares a setting
    "growth": N_("growing a tree"),
    "limits": N_("growing a tree"),
    "pruning": N_("pruning"),
    "family": N_("ensembles, rule sets and scorecards"),
    "holdout": N_("testing the model"),
}
# For the options whose help on the page is about one family, or needs the controls around it.
OWN_HELP = {
    "n_estimators": N_(
        "The number of trees in a forest, or the maximum number of rounds of gradient boosting. "
        "More trees do not make a forest overfit, but too many rounds of boosting can."
    ),
    "early_stopping_rounds": N_(
        "Gradient boosting stops when its loss on a validation set has not improved for this many "
        "rounds, or never if it is none."
    ),
    "test_share": N_("The proportion of the rows in the test set, 0.25 by default."),
    "last_rows": N_("The number of rows in the test set, with --scoring last."),
}
COST = Setting(Number(1e-12, 1e18))


def add_algorithm(fit: ArgumentParser) -> None:
    meaning = _("one of: {names}; default: cart", names=", ".join(PRESETS))
    fit.add_argument("--algorithm", choices=list(PRESETS), metavar="NAME", help=meaning)


def add_settings(fit: ArgumentParser) -> None:
    """An option that was not given is absent from the arguments, since None can be its value."""
    groups = {
        title: fit.add_argument_group(_(title)) for title in dict.fromkeys(GROUP_TITLES.values())
    }
    for name, setting in reversed(OPTIONS.items()):
        form: dict[str, Any] = {"type": partial(_parse, setting), "metavar": "VALUE"}
        if setting.values is FLAG:
            form = {"action": BooleanOptionalAction}
        elif isinstance(setting.values, OneOf):
            form = {"choices": [*filter(None, setting.values.labels)]}
        groups[GROUP_TITLES[setting.part]].add_argument(
            _flag(setting), dest=name, default=SUPPRESS, help=_meaning(setting), **form
        )
    _add_class_options(fit)
    _add_prediction_options(fit)


def _add_class_options(fit: ArgumentParser) -> None:
    group = fit.add_argument_group(_("which class to predict"))
    group.add_argument("--positive", metavar="CLASS", help=_meaning(DECISION_SETTINGS["positive"]))
    either = group.add_mutually_exclusive_group()
    for setting in DECISION_SETTINGS["cutoff"], DECISION_SETTINGS["budget"]:
        either.add_argument(
            _flag(setting), type=partial(_parse, setting), metavar="SHARE", help=_meaning(setting)
        )
    group.add_argument(
        "--balance",
        action=BooleanOptionalAction,
        help=_("give every class the same total weight; default: only if a class is rare"),
    )
    group.add_argument(
        "--cost",
        nargs=3,
        action="append",
        default=[],
        metavar=("ACTUAL", "PREDICTED", "COST"),
        help=_("the cost of predicting a row of one class as another; you can repeat it"),
    )
    group.add_argument(
        "--tie-class", metavar="CLASS", help=_("the class that wins a tie in a leaf")
    )


def _add_prediction_options(fit: ArgumentParser) -> None:
    group = fit.add_argument_group(_("intervals and monotone constraints"))
    group.add_argument(
        "--coverage",
        type=_parse_coverage,
        metavar="SHARE",
        help=_("of the prediction intervals of a numeric target: 0.9 unless given, or 0 for none"),
    )
    which = _(
        "With two classes, the prediction is the probability of the --positive class if that "
        "is given, and otherwise of the class above --above, or of the second class in sorted "
        "order."
    )
    for flag, meaning in (
        ("--increasing", f"{_('The prediction never falls as this feature rises.')} {which}"),
        ("--decreasing", _("The prediction never rises as this feature rises.")),
    ):
        group.add_argument(flag, action="append", default=[], metavar="COLUMN", help=meaning)


def _meaning(setting: Setting) -> str:
    if setting.parameter in OWN_HELP:
        return _(OWN_HELP[setting.parameter])
    label = _("A proportion, such as 0.25") if setting.is_percent else _(setting.label)
    meaning = _("{label}. {help}", label=label, help=_(setting.help))
    return meaning.replace("%", "%%").replace("**", "")


def _flag(setting: Setting) -> str:
    return "--" + (setting.option or setting.parameter).replace("_", "-")


def _parse(setting: Setting, text: str) -> Any:
    if text.lower() == "none" and None in setting.values:
        return None
    for kind in (str,) if setting.values is TEXT else (int, float, str):
        with suppress(ValueError):
            return setting.check(kind(text))
    raise ArgumentTypeError(_("{given!r} is not {allowed}", given=text, allowed=setting.values))


def _parse_coverage(text: str) -> float:
    return 0.0 if text == "0" else _parse(COVERAGE, text)


def _given(arguments: Namespace) -> dict[str, Any]:
    return {name: getattr(arguments, name) for name in OPTIONS if name in arguments}


def with_settings(setup: Setup, arguments: Namespace) -> Choices:
    """The choices, with the options applied.

    A setting of one pruning method, such as --confidence, also selects that method.
    """
    given = _given(arguments)
    choices, config = setup.choices, setup.config()
    settings = *config.settings.values(), *HOLDOUT_SETTINGS.values(), METHOD
    declared = {each.parameter: each for each in settings}
    names = [OPTIONS[parameter].name for parameter, value in given.items() if value is not None]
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
    return choices.but_about(
        setup.target,
        coverage=arguments.coverage,
        balanced=arguments.balance,
        costs=_costs(arguments),
        tie_class=arguments.tie_class,
        **flagging,
    )


def _costs(arguments: Namespace) -> tuple[tuple[str, str, float], ...]:
    costs = {}
    for actual, predicted, text in arguments.cost:
        if actual == predicted:
            raise DataError(_("--cost is for a mistake, so it takes two different classes."))
        try:
            costs[actual, predicted] = _parse(COST, text)
        except ArgumentTypeError:
            message = N_("--cost takes two classes and then a number above 0, not {given}.")
            raise DataError(_(message, given=quote(text))) from None
    return tuple((*pair, cost) for pair, cost in costs.items())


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
    _check_classes(setup)
    if arguments.coverage and setup.task != "regression":
        raise DataError(_("--coverage is for a numeric target, and this target has classes."))
    given = _given(arguments)
    if given.get("scoring") == "latest" and not setup.dates:
        raise DataError(_("The table has no column of dates to find the latest rows by."))
    values.setdefault("copies_together", given.get("copies_together"))
    given |= {name: v for name in DECISION_SETTINGS if (v := getattr(arguments, name)) is not None}
    if "positive" in given and setup.task == "classification":
        del given["positive"]  # `_check_classes` has accepted it, perhaps in another spelling
    for name, setting in (OPTIONS | DECISION_SETTINGS).items():
        if name in given and values.get(name) != given[name]:
            raise DataError(
                _(
                    "{option} does not apply to {algorithm} with this target and these other "
                    "options.",
                    option=_flag(setting),
                    algorithm=setup.algorithm,
                )
            )


def _check_classes(setup: Setup) -> None:
    about = setup.choices.about(setup.target)
    if setup.task != "classification":
        if about.costs or about.tie_class is not None or about.balanced:
            raise DataError(
                _("--balance, --cost and --tie-class are for classes, and this target is numeric.")
            )
        return
    named = [about.positive, about.tie_class, *(name for cost in about.costs for name in cost[:2])]
    for name in named:
        if name is not None and name not in setup.class_names:
            message = N_("There is no class {name}. The target has {names}.")
            names = listing([*map(quote, setup.class_names)], 20)
            raise DataError(_(message, name=quote(name), names=names))
