"""The `dtengine` command. docs/command-line.md is its manual.

Only the standard library is imported until the arguments are understood, so `--help` is quick.
"""

import argparse
import io
import os
import runpy
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from dtengine.runtime.errors import DataError

INTERRUPTED, BROKEN_PIPE = 130, 141
# The names of PRESETS, which is slow to import.
ALGORITHMS = ("id3", "c45", "cart", "oblique", "linear", "rules", "boosted", "gradient")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"dtengine: error: {message} (see {self.prog} --help)\n")


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # a pipe on Windows has no ≤ otherwise
    try:
        if arguments.command == "app":
            serve(arguments.port, arguments.no_browser)
        else:
            from dtengine.cli import commands

            getattr(commands, arguments.command)(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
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
        return _fail("Out of memory. Use a sample of the rows, or fewer columns.")
    return 0


def serve(port: int | None, no_browser: bool) -> NoReturn:
    """Become a Streamlit server that only this computer can reach."""
    package = Path(__file__).resolve().parents[1]
    # A wheel carries the page inside the package; a checkout keeps it beside it. In both,
    # Streamlit finds the theme in the .streamlit folder next to the page.
    folder = package / "dashboard" if (package / "dashboard").is_dir() else package.parent
    sys.argv = ["streamlit", "run", str(folder / "streamlit_app.py")]
    sys.argv += ["--server.address=127.0.0.1", "--browser.gatherUsageStats=false"]
    sys.argv += [f"--server.port={port}"] * bool(port) + ["--server.headless=true"] * no_browser
    runpy.run_module("streamlit", run_name="__main__")
    sys.exit()


def _fail(message: str) -> int:
    print("dtengine: error:", " ".join(message.splitlines()), file=sys.stderr)
    return 1


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="dtengine", description="ID3, C4.5 and CART decision trees.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    app = commands.add_parser("app", help="open the dashboard, on this computer only")
    app.add_argument("--port", type=_port, help="default: the first free one from 8501")
    app.add_argument("--no-browser", action="store_true", help="only print the address")

    fit = commands.add_parser("fit", help="learn a model from a table; print it and its score")
    fit.add_argument("file", metavar="FILE", help="a table, - for standard input, or an example")
    fit.add_argument("--target", metavar="COLUMN", help="default: the last column that suits")
    fit.add_argument("--algorithm", choices=ALGORITHMS, help="default: cart")
    fit.add_argument("--task", choices=("classification", "regression"), help="default: by target")
    fit.add_argument("--save", metavar="MODEL", help="write the model file here")
    fit.add_argument("--max-depth", type=_count, metavar="N", help="default: none; gradient: 6")
    fit.add_argument("--seed", type=_count, default=0, metavar="N", help="for test rows and folds")
    for name, meaning in ("--use", "switch a column on"), ("--ignore", "switch a column off"):
        fit.add_argument(name, action="append", default=[], metavar="COLUMN", help=meaning)

    predict = commands.add_parser("predict", help="add a model's answers to a table, as CSV")
    predict.add_argument("model", metavar="MODEL", help="a model file")
    predict.add_argument("file", metavar="FILE", help="a table, or - for standard input")
    predict.add_argument("--output", metavar="CSV", help="write a file that Excel reads as UTF-8")
    predict.add_argument("--raw", action="store_true", help="put no ' before cells such as =1+1")

    for command in fit, predict:
        reading = command.add_argument_group("reading the table (worked out unless given)")
        reading.add_argument("--sheet", metavar="NAME")
        reading.add_argument("--encoding", metavar="NAME")
        reading.add_argument("--separator", metavar="CHARACTER", help=r"\t for a tab")
        reading.add_argument("--header-row", type=_count, metavar="N", help="0 for none")
        reading.add_argument("--decimal", choices=(".", ","), metavar="MARK", help=". or ,")
        reading.add_argument("--missing", action="append", metavar="TEXT", help="marks a gap")
        reading.add_argument("--day-first", action=argparse.BooleanOptionalAction)
        reading.add_argument("--year-first", action=argparse.BooleanOptionalAction)
    return parser


def _count(text: str, most: int = 2**31 - 1) -> int:
    if not (text.isdecimal() and int(text) <= most):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 0 to {most}")
    return int(text)


def _port(text: str) -> int:
    return _count(text, 65_535)
