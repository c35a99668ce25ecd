import dataclasses
import re
import shutil
from pathlib import Path

import pytest

from dtengine.cli.main import main
from dtengine.estimators import ESTIMATORS

ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
}


def examples(path):
    return re.findall(r"^```python\n(.*?)^```", PAGES[path], re.DOTALL | re.MULTILINE)


def anchors(path):
    headings = re.findall(r"^#+ (.*)", PAGES[path], re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("page", sorted(filter(examples, PAGES)), ids=lambda path: path.name)
def test_the_examples_of_a_page_run_in_order(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), names)  # they carry their own asserts


def test_every_link_leads_somewhere():
    for page, text in PAGES.items():
        prose = re.sub(r"```.*?```", "", text, flags=re.DOTALL)
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            goal = (page.parent / file).resolve() if file else page
            assert goal.exists(), (page.name, file)
            assert not anchor or anchor in anchors(goal), (page.name, anchor)


def test_the_index_lists_every_page():
    index = ROOT / "docs/README.md"
    pages = {path.relative_to(index.parent).as_posix() for path in index.parent.rglob("*.md")}
    assert pages - set(re.findall(r"\]\(([^)#]+)", PAGES[index])) == {index.name}


def test_every_page_that_the_source_names_exists():
    for source in [*ROOT.glob("dtengine/**/*.py"), *ROOT.glob("tests/**/*.py")]:
        for page in re.findall(r"docs/[\w/-]+\.md", source.read_text(encoding="utf-8")):
            assert ROOT / page in PAGES, (source.name, page)


@pytest.mark.parametrize(
    "page",
    [ROOT / "docs/architecture.md", *ROOT.glob("docs/developers/*.md")],
    ids=lambda p: p.name,
)
def test_the_paths_in_the_pages_for_developers_exist(page):
    """A path may start at any folder, as `find/select.py` does under `learn/grow/`."""
    folders = (ROOT / name for name in ("dtengine", "tests", "docs"))
    paths = [path.as_posix() for folder in folders for path in (folder, *folder.rglob("*"))]
    named = set(re.findall(r"`(\w+/[\w/.-]*)`", PAGES[page]))
    named.discard("learn/prune/purity.py")  # the reader writes it, in the worked example
    assert not [n for n in named if not any(p.endswith("/" + n.rstrip("/")) for p in paths)]


def test_the_tutorial_shows_what_its_command_prints(tmp_path, monkeypatch, capfd):
    """If this fails, the tutorial's figures and pictures are out of date too."""
    shown = re.search(r"\$ dtengine (.*?)\n(.*?)```", PAGES[ROOT / "docs/tutorial.md"], re.DOTALL)
    shutil.copytree(ROOT / "data", tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    assert main(shown[1].split()) == 0
    assert capfd.readouterr().out == shown[2]


def test_every_parameter_is_described():
    described = set(
        re.findall(r"\w+", " ".join(re.findall("`.*?`", PAGES[ROOT / "docs/reference/python.md"])))
    )
    parameters = {field.name for kind in ESTIMATORS for field in dataclasses.fields(kind)}
    undescribed = parameters - described
    assert not undescribed, "Describe these in docs/reference/python.md."
