"""Notes that tell a person what `Setup` decided for them, for the page and the command."""

from msgspec import UNSET

from dtengine.learn.declaration import Setting
from dtengine.learn.presets import PRESETS
from dtengine.learn.prune.stages import METHOD
from dtengine.runtime.language import _, ngettext
from dtengine.study.advice import PRIVATE_LEAF
from dtengine.study.setup import Setup
from dtengine.study.study import Study


def weight_note(setup: Setup) -> str:
    """A note for when the file, and not a person, chose the weight column."""
    if setup.problem.weight is None or setup.problem.weight != setup.declared_weight:
        return ""
    return _("The rows are weighted by {name}, as the file declares.", name=setup.problem.weight)


def switched_off(setup: Setup) -> list[str]:
    """The columns that started switched off and still are, each with its reason."""
    used = {*setup.problem.columns, setup.target, setup.problem.weight, setup.problem.group}
    off = {name: why for name, why in setup.left_out.items() if name not in used}
    return [_("{name} ({why})", name=name, why=why) for name, why in off.items()]


def switched_off_by_choice(setup: Setup, study: Study) -> list[str]:
    """The columns that a person switched off. Any that look like leakage come first, and say so."""
    off, why = setup.switched_off_by_choice(study), _("possible target leakage")
    leaks = [_("{name} ({why})", name=name, why=why) for name, is_leak in off.items() if is_leak]
    return [*leaks, *(name for name, is_leak in off.items() if not is_leak)]


def pruning_notes(setup: Setup) -> list[str]:
    """Explains the starting settings in force that differ from the algorithm's own."""
    preset, config, notes = PRESETS[setup.algorithm], setup.config(), []

    def is_starting(setting: Setting) -> bool:
        return setup.choices.chosen(setting, setup.algorithm, setup.target) is UNSET

    if config.pruning.is_cross_validated:
        notes.append(_("Its size was chosen by cross-validation."))
    elif config.pruning.confidence and not preset.pruning.confidence and is_starting(METHOD):
        notes.append(
            _("The tree is pruned with C4.5's method, because a fully grown tree overfits.")
        )
    min_leaf = config.growth.min_leaf
    if min_leaf == preset.growth.min_leaf or not is_starting(config.settings["min_leaf"]):
        return notes
    if setup.advice.hides_rows and min_leaf == PRIVATE_LEAF > preset.growth.min_leaf:
        notes.append(
            _(
                "Each leaf has at least {n} rows by default, so that no leaf reveals the "
                "value of a single row.",
                n=min_leaf,
            )
        )
    else:
        notes.append(
            ngettext(
                "For a table of this size, each leaf has at least {n} row by default.",
                "For a table of this size, each leaf has at least {n} rows by default.",
                min_leaf,
            )
        )
    return notes
