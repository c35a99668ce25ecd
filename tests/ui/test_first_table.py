"""`dtengine app FILE` opens the page on that table."""

import runpy
import sys

import pytest

from dtengine.cli.main import main
from dtengine.runtime import first_table
from tests.ui.harness import Page

TABLE = "weather,walk\nsun,yes\nrain,no\nsun,yes\nrain,no\n"


@pytest.fixture
def start(monkeypatch, tmp_path):
    """Runs the command up to where it would become the server."""
    (tmp_path / "walks.csv").write_text(TABLE)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(first_table, "given", None)
    monkeypatch.setattr(sys, "argv", [])
    monkeypatch.setattr(runpy, "run_module", lambda *_name, **_options: None)
    return lambda *arguments: main(["app", *arguments])


def test_the_file_is_open_at_first_after_back_and_after_a_reload(start):
    assert start("walks.csv") == 0
    assert "--server.allowedHosts=127.0.0.1" in sys.argv
    page = Page()
    assert (page.store.source.title, page.address) == ("walks.csv", {})
    on_the_file = page.tab("Data").address
    on_an_example = page.set("example", "penguins").address
    assert page.back().store.source.title == "walks.csv" and page.store.state.view.tab == "data"
    reloaded = Page(query=on_the_file)
    assert reloaded.store.source.title == "walks.csv" and "no longer" not in reloaded.text
    assert Page(query=on_an_example).store.source.key == "penguins"


def test_an_example_opens_by_its_name(start):
    assert start("iris") == 0
    assert Page().store.source.key == "iris"


def test_no_address_opens_a_file_that_the_command_was_not_given(start):
    assert start() == 0
    assert Page(query={"own": "file.walks.csv", "file": "walks.csv"}).store.source.is_example
