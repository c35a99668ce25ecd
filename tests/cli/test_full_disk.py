"""The command succeeds only if all of its output was written, and leaves no half of a file."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtengine import CARTRegressor
from dtengine.cli.main import main

resource = pytest.importorskip("resource")

ROOT = Path(__file__).parents[2]
N_ROWS = 20_000
# Stands in for a subcommand, which takes seconds to import what it needs.
PRINTING = """
import sys, types
from dtengine.cli.main import main
sys.modules["dtengine.cli.predict"] = types.SimpleNamespace(run=lambda arguments: ({}) and None)
sys.exit(main(["predict", "model", "file"]))
"""


def start(*arguments, room=None, unbuffered="1", **options):
    """Past `room` bytes in a file, a write is cut short and the next fails, as on a full disk."""
    if room is not None:
        options["preexec_fn"] = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))
    settings = os.environ | {"PYTHONUNBUFFERED": unbuffered}
    command = [sys.executable, "-B", *map(str, arguments)]
    return subprocess.Popen(command, cwd=ROOT, env=settings, stderr=subprocess.PIPE, **options)


def assert_fails_in_one_line(process):
    *_progress, last = process.communicate()[1].decode().splitlines()
    assert process.returncode == 1 and last.startswith("dtengine: error: ")


@pytest.fixture
def folder(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(N_ROWS, 2)), columns=["x", "y"])
    table.to_csv(tmp_path / "rows.csv", index=False)
    table[:300].to_csv(tmp_path / "few.csv", index=False)
    CARTRegressor(max_depth=2).fit(table[["x"]], table.y).save(tmp_path / "model.json")
    return tmp_path


def test_predictions_that_do_not_fit_are_an_error(folder):
    arguments = "-m", "dtengine", "predict", folder / "model.json", folder / "rows.csv"
    with (folder / "out.csv").open("wb") as out:
        assert_fails_in_one_line(start(*arguments, room=200_000, stdout=out))


@pytest.mark.parametrize("unbuffered", ["1", ""])
@pytest.mark.parametrize(
    "arguments",
    [
        ("-c", PRINTING.format("print('x' * 99, end='')")),
        ("-c", PRINTING.format("sys.stdout.buffer.write(b'x' * 9_999_999)")),
        ("-m", "dtengine", "--help"),
    ],
    ids=["text", "bytes", "help"],
)
def test_any_output_that_is_cut_short_is_an_error(tmp_path, arguments, unbuffered):
    with (tmp_path / "out").open("wb") as out:
        assert_fails_in_one_line(start(*arguments, room=50, unbuffered=unbuffered, stdout=out))


def test_a_closed_stdout_is_an_error_only_if_something_is_printed():
    closed = {"preexec_fn": lambda: os.close(1)}
    assert_fails_in_one_line(start("-c", PRINTING.format("print('x')"), **closed))
    quiet = start("-c", PRINTING.format("None"), **closed)
    assert (quiet.communicate()[1], quiet.returncode) == (b"", 0)


def test_pipes_that_do_not_wait_still_carry_every_byte():
    (source, feed), (drain, sink), data = os.pipe(), os.pipe(), b"x" * 3_000_000
    for end in source, sink:
        os.set_blocking(end, False)
    copying = PRINTING.format("sys.stdout.buffer.write(sys.stdin.buffer.read(9_999_999))")
    process = start("-c", copying, stdin=source, stdout=sink)
    for end in source, sink:
        os.close(end)
    with os.fdopen(feed, "wb") as writer, os.fdopen(drain, "rb") as reader:
        writer.write(data[:-1])
        time.sleep(0.05)  # so that the pipe runs empty before the end
        writer.write(data[-1:])
        writer.close()
        assert reader.read() == data
    assert (process.communicate()[1], process.returncode) == (b"", 0)


def test_a_reader_that_has_had_enough_ends_the_command_quietly():
    process = start("-c", PRINTING.format("print('x' * 9_999_999)"), stdout=subprocess.PIPE)
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.parametrize("option", ["--save", "--report", "--workbook", "--deck", "--output"])
def test_a_file_that_does_not_fit_leaves_the_earlier_one(folder, monkeypatch, capsys, option):
    monkeypatch.chdir(folder)
    (folder / "out").write_text("earlier")
    command = ["predict", "model.json"] if option == "--output" else ["fit"]
    before, limits = sorted(folder.iterdir()), resource.getrlimit(resource.RLIMIT_FSIZE)
    opened = Path.open

    def open_on_a_full_disk(path, *arguments, **options):
        if path.parent == folder and arguments == ("xb",):
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, limits[1]))
        return opened(path, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_on_a_full_disk)
    try:
        status = main([*command, "few.csv", option, "out"])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 1 and "dtengine: error: out: " in capsys.readouterr().err
    assert sorted(folder.iterdir()) == before and (folder / "out").read_text() == "earlier"
