"""The entry point of the `dtengine` command: its arguments, its errors and its exit status.

Only `fit` needs the engine to understand its arguments, so `dtengine --help` is quick.
"""

import argparse
import math
import os
import re
import runpy
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from dtengine.cli.streams import whole_output
from dtengine.runtime.errors import DataError
from dtengine.runtime.language import _, speaking

INTERRUPTED, BROKEN_PIPE = 130, 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        _fail(_("{problem} (see {command} --help)", problem=message, command=self.prog))
        self.exit(2)


def main(argv: Sequence[str] | None = None) -> int:
    # Not LANG: a script that reads the output must not depend on whose computer runs it.
    with speaking(os.environ.get("DTENGINE_LANGUAGE", "en")):
        return _run(argv)


def _run(argv: Sequence[str] | None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    try:
        with whole_output():
            arguments = _parser(has_settings="fit" in argv[:1]).parse_args(argv)
            if arguments.command != "app":
                from dtengine.cli import commands

                return getattr(commands, arguments.command)(arguments) or 0
        serve(arguments.port, arguments.no_browser)
    except BrokenPipeError:  # the reader, such as head, has had enough
        return BROKEN_PIPE
    except KeyboardInterrupt:
        return INTERRUPTED
    except DataError as problem:
        return _fail(str(problem))
    except OSError as problem:
        return _fail(
            f"{problem.filename}: {problem.strerror}" if problem.filename else str(problem)
        )
    except MemoryError:
        return _fail(_("Out of memory. Use a sample of the rows, or fewer columns."))


def serve(port: int | None, no_browser: bool) -> NoReturn:
    """Become a Streamlit server that only this computer can reach."""
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the page inside the package; a checkout keeps it beside it. In both,
    # Streamlit finds the theme in the .streamlit folder next to the page.
    folder = package / "dashboard" if (package / "dashboard").is_dir() else package.parent
    sys.argv = ["streamlit", "run", str(folder / "streamlit_app.py")]
    sys.argv += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    if port:
        sys.argv.append(f"--server.port={port}")
    if no_browser:
        sys.argv.append("--server.headless=true")
    runpy.run_module("streamlit", run_name="__main__")
    sys.exit()


def _fail(message: str) -> int:
    print(_("dtengine: error: {problem}", problem=" ".join(message.splitlines())), file=sys.stderr)
    return 1


def _parser(has_settings: bool) -> argparse.ArgumentParser:
    parser = _Parser(prog="dtengine", description=_("ID3, C4.5 and CART decision trees."))
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    app = commands.add_parser("app", help=_("open the dashboard, on this computer only"))
    app.add_argument("--port", type=_port, help=_("default: the first free one from 8501"))
    app.add_argument("--no-browser", action="store_true", help=_("only print the address"))

    fit = commands.add_parser("fit", help=_("learn a model from a table; print it and its score"))
    fit.add_argument("file", metavar="FILE", help=_("a table, - for standard input, or an example"))
    fit.add_argument(
        "--target",
        metavar="COLUMN",
        help=_("the column to predict; default: guessed from the columns' names and values"),
    )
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
    fit.add_argument("--save", metavar="MODEL", help=_("write the model file here"))
    fit.add_argument("--report", metavar="HTML", help=_("write the report here"))
    fit.add_argument("--workbook", metavar="XLSX", help=_("write the Excel workbook here"))
    fit.add_argument("--deck", metavar="PPTX", help=_("write the PowerPoint deck here"))
    for name, meaning in ("--use", _("switch a column on")), ("--ignore", _("switch a column off")):
        fit.add_argument(name, action="append", default=[], metavar="COLUMN", help=meaning)
    weight_help = _("how much each row counts; default: the weight variable of an SPSS file")
    fit.add_argument("--weight", metavar="COLUMN", help=weight_help)
    fit.add_argument(
        "--no-weight", dest="weight", action="store_const", const="", help=_("count every row once")
    )
    kind_help = _("whether the weights are sampling weights, the default, or counts of rows")
    fit.add_argument("--weight-kind", choices=["sampling", "counts", "reference"], help=kind_help)
    if has_settings:
        from dtengine.cli.options import add_settings

        add_settings(fit)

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

    for command in fit, predict, check:
        reading = command.add_argument_group(_("reading the table (detected unless given)"))
        reading.add_argument("--sheet", metavar="NAME")
        reading.add_argument("--encoding", metavar="NAME")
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
        reading.add_argument("--day-first", action=argparse.BooleanOptionalAction)
        reading.add_argument("--sideways", action=argparse.BooleanOptionalAction)
        reading.add_argument("--year-first", action=argparse.BooleanOptionalAction)
        reading.add_argument(
            "--choice-lists",
            action=argparse.BooleanOptionalAction,
            help=_("1,2 is two choices in a survey, not a number"),
        )
    return parser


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
