"""The command's arguments and their help.

Only `fit` needs the engine to understand its arguments, so `dtengine --help` is quick.
"""

import argparse
import math
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NoReturn

from dtengine.cli.messages import tell_error
from dtengine.runtime.language import _

# The options that `dtengine fit --help` lists. `--help-all` adds the others.
COMMON_OPTIONS = {
    *("--help", "--help-all", "--target", "--algorithm", "--task", "--above", "--use", "--ignore"),
    *("--kind", "--weight", "--group", "--save", "--report", "--workbook", "--deck"),
    *("--max-depth", "--max-leaves", "--min-samples-leaf", "--n-estimators", "--scoring"),
    *("--test-share", "--seed", "--positive", "--cutoff", "--budget", "--balance", "--cost"),
    *("--sheet", "--encoding", "--separator"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        tell_error(_("{problem} (see {command} --help)", problem=message, command=self.prog))
        self.exit(2)


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(prog="dtengine", description=_("ID3, C4.5 and CART decision trees."))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    _add_app(commands)
    fit = commands.add_parser(
        "fit",
        help=_("learn a model from a table; print it and its score"),
        usage="%(prog)s FILE [options]",
    )
    if "fit" in argv[:1]:
        _add_fit_options(fit)
        if "--help-all" not in argv:
            _list_only_common_options(fit)
    _add_predict(commands)
    _add_check(commands)
    return parser.parse_args(argv)


def _add_app(commands: Any) -> None:
    app = commands.add_parser("app", help=_("open the dashboard, on this computer only"))
    app.add_argument(
        "file", nargs="?", metavar="FILE", help=_("a table, a model file or an example to open")
    )
    app.add_argument("--port", type=_port, help=_("default: the first free one from 8501"))
    app.add_argument("--no-browser", action="store_true", help=_("only print the address"))


def _add_fit_options(fit: argparse.ArgumentParser) -> None:
    from dtengine.cli.options import add_algorithm, add_settings
    from dtengine.tables.model import KINDS

    fit.add_argument("--help-all", action="help", help=_("list the less common options too"))
    fit.add_argument("file", metavar="FILE", help=_("a table, - for standard input, or an example"))
    fit.add_argument(
        "--target",
        metavar="COLUMN",
        help=_("the column to predict; default: guessed from the columns' names and values"),
    )
    add_algorithm(fit)
    fit.add_argument(
        "--task",
        choices=("classification", "regression"),
        help=_("default: guessed from the target's values"),
    )
    fit.add_argument(
        "--above",
        type=_bound,
        metavar="VALUE",
        help=_("predict whether the target is above this number, or above its median"),
    )

    columns = fit.add_argument_group(_("the roles of the columns"))
    for name, meaning in ("--use", _("switch a column on")), ("--ignore", _("switch a column off")):
        columns.add_argument(name, action="append", default=[], metavar="COLUMN", help=meaning)
    columns.add_argument(
        "--kind",
        dest="column_kinds",
        nargs=2,
        action="append",
        default=[],
        metavar=("COLUMN", "KIND"),
        help=_("read a column as one of: {kinds}", kinds=", ".join(KINDS)),
    )
    columns.add_argument(
        "--group",
        metavar="COLUMN",
        help=_("rows with the same value, such as one patient's, stay in the same set and fold"),
    )
    weight_help = _("how much each row counts; default: the weight variable of an SPSS file")
    columns.add_argument("--weight", metavar="COLUMN", help=weight_help)
    columns.add_argument(
        "--no-weight", dest="weight", action="store_const", const="", help=_("count every row once")
    )
    kind_help = _("whether the weights are sampling weights, the default, or counts of rows")
    columns.add_argument(
        "--weight-kind", choices=["sampling", "counts", "reference"], help=kind_help
    )

    files = fit.add_argument_group(_("files to write"))
    files.add_argument("--save", metavar="MODEL", help=_("write the model file here"))
    files.add_argument("--report", metavar="HTML", help=_("write the report here"))
    files.add_argument("--workbook", metavar="XLSX", help=_("write the Excel workbook here"))
    files.add_argument("--deck", metavar="PPTX", help=_("write the PowerPoint deck here"))

    add_settings(fit)
    _add_reading_options(fit)


def _list_only_common_options(fit: argparse.ArgumentParser) -> None:
    fit.epilog = _(
        "--help-all also lists the other ways to grow, prune and test a model, monotone "
        "constraints, and the other reading options."
    )
    for action in fit._actions:
        if action.option_strings and COMMON_OPTIONS.isdisjoint(action.option_strings):
            action.help = argparse.SUPPRESS


def _add_predict(commands: Any) -> None:
    predict = commands.add_parser("predict", help=_("add a model's predictions to a table, as CSV"))
    predict.add_argument("model", metavar="MODEL", help=_("a model file"))
    predict.add_argument("file", metavar="FILE", help=_("a table, or - for standard input"))
    predict.add_argument(
        "--output", metavar="CSV", help=_("write a file that Excel reads as UTF-8")
    )
    predict.add_argument(
        "--raw", action="store_true", help=_("do not put ' before cells such as =1+1")
    )
    predict.add_argument(
        "--reasons",
        action="store_true",
        help=_("add the three features that contributed most to each prediction"),
    )
    predict.add_argument(
        "--reasons-for",
        metavar="CLASS",
        help=_("add the reasons that support this class, whichever class is predicted for the row"),
    )
    _add_reading_options(predict)


def _add_check(commands: Any) -> None:
    check = commands.add_parser(
        "check", help=_("check whether new rows are like the training rows; exit with 3 if not")
    )
    check.add_argument("model", metavar="MODEL", help=_("a model file"))
    check.add_argument("file", metavar="FILE", help=_("a table, or - for standard input"))
    check.add_argument(
        "--target",
        metavar="COLUMN",
        help=_("the column of actual values; default: the one with the name of the model's target"),
    )
    check.add_argument("--report", metavar="HTML", help=_("write the report here"))
    _add_reading_options(check)


def _add_reading_options(command: argparse.ArgumentParser) -> None:
    reading = command.add_argument_group(_("reading the table (detected unless given)"))
    reading.add_argument("--sheet", metavar="NAME", help=_("the sheet of a workbook"))
    reading.add_argument("--encoding", metavar="NAME", help=_("for example, gbk or cp1252"))
    reading.add_argument("--separator", metavar="CHARACTER", help=_(r"\t for a tab"))
    reading.add_argument(
        "--header-row",
        type=_count,
        metavar="N",
        help=_("the row that holds the column names; 0 if there is none"),
    )
    reading.add_argument("--decimal", choices=(".", ","), metavar="MARK", help=_(". or ,"))
    reading.add_argument(
        "--missing",
        dest="markers",
        action="append",
        metavar="TEXT",
        help=_("text that means a missing value"),
    )
    for flag, meaning in (
        ("--day-first", _("01/02/2024 is the first of February")),
        ("--year-first", _("24/01/05 is in 2024")),
        ("--sideways", _("each line of the file is a column of the table")),
        ("--choice-lists", _("1,2 is two choices in a survey, not a number")),
    ):
        reading.add_argument(flag, action=argparse.BooleanOptionalAction, help=meaning)


def _count(text: str, most: int = 2**31 - 1) -> int:
    if not (text.isdecimal() and int(text) <= most):
        raise argparse.ArgumentTypeError(
            _("{given!r} is not a whole number from 0 to {most}", given=text, most=most)
        )
    return int(text)


def _bound(text: str) -> float | str:
    """The value of --above: a number, "median", or text that has a unit."""
    with suppress(ValueError):
        if text == "median" or math.isfinite(float(text)):
            return text if text == "median" else float(text)
    if re.search(r"\d", text):  # it may have a unit, as 5% has, which only the table can tell
        return text
    raise argparse.ArgumentTypeError(_("{given!r} is neither a number nor median", given=text))


def _port(text: str) -> int:
    return _count(text, 65_535)
