"""The command in shells and pipes that are not the usual ones."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from dtengine.cli.messages import as_typed, tell

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("platform", "name", "typed"),
    [
        ("win32", "编号", "--ignore 编号"),
        ("win32", "ring colour", '--ignore "ring colour"'),
        ("win32", "R&D", '--ignore "R&D"'),
        ("linux", "编号", "--ignore 编号"),
        ("linux", "$ spent", "--ignore '$ spent'"),
        ("linux", "-x", "--ignore=-x"),
    ],
)
def test_advice_can_be_copied_into_the_shell(monkeypatch, platform, name, typed):
    monkeypatch.setattr(sys, "platform", platform)
    assert as_typed("--ignore", name) == typed


def test_a_closed_stdin_is_an_error_in_one_line(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", None)
    status, _out, err = run("fit", "-")
    assert status == 1 and err.startswith("dtengine: error: Standard input is closed")


def test_with_stderr_closed_no_message_lands_among_the_results(capsys, monkeypatch):
    monkeypatch.setattr(sys, "stderr", None)
    tell("A warning")
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("argument", ["--help", "--nonsense"])
def test_chinese_survives_a_pipe_with_a_western_code_page(argument):
    settings = os.environ | {"PYTHONIOENCODING": "cp1252", "DTENGINE_LANGUAGE": "zh_CN"}
    command = [sys.executable, "-m", "dtengine", argument]
    done = subprocess.run(command, cwd=ROOT, env=settings, capture_output=True, check=False)
    assert ("决策树" if argument == "--help" else "错误") in (done.stdout + done.stderr).decode()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot send Ctrl-C to one process")
def test_ctrl_c_during_an_import_ends_the_command_quietly():
    command = [sys.executable, "-X", "importtime", "-m", "dtengine", "fit", "-"]
    with subprocess.Popen(
        command,
        cwd=ROOT,
        stdin=subprocess.PIPE,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if b"numpy" in line)
        process.send_signal(signal.SIGINT)
        assert b"Traceback" not in process.stderr.read()
        assert process.wait() == 130
