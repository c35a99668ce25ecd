import pytest

from dtengine.cli import messages
from dtengine.cli.main import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and returns its status, output and messages."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(messages, "SECONDS_BETWEEN_REPORTS", 3_600)

    def run(*arguments):
        try:
            status = main([*map(str, arguments)])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run
