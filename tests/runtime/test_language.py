"""Sentences are whole, named in their placeholders, and in the language of their own visit."""

import ast
import gettext
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import Formatter

import pytest

import dtengine
from dtengine.locale.update import sources
from dtengine.runtime import language, threads
from dtengine.runtime.language import _, ngettext, speaking

ROOT = Path(dtengine.__file__).parents[1]
WITH_PAGE = {
    str(path.relative_to(ROOT)): ast.parse(path.read_text(encoding="utf-8")) for path in sources()
}
# The page is run for each visit, and the rest is imported once.
SOURCES = {name: tree for name, tree in WITH_PAGE.items() if name != "streamlit_app.py"}


def calls(tree, *names):
    for node in ast.walk(tree):
        if isinstance(node, ast.Call) and getattr(node.func, "id", None) in names:
            yield node


def placeholders(sentence):
    return {name for _text, name, *_rest in Formatter().parse(sentence) if name is not None}


@pytest.mark.parametrize("name", WITH_PAGE)
def test_a_sentence_is_one_literal_and_gets_the_values_that_it_names(name):
    for call in calls(WITH_PAGE[name], "_", "ngettext", "N_"):
        is_plural, where = call.func.id == "ngettext", f"{name}:{call.lineno}"
        forms = call.args[: 1 + is_plural]
        assert not any(isinstance(form, ast.JoinedStr | ast.BinOp) for form in forms), where
        if not all(isinstance(form, ast.Constant) for form in forms):
            assert call.func.id == "_", where  # of a constant that N_ has marked
            continue
        named = set().union(*(placeholders(form.value) for form in forms))
        assert all(each.isidentifier() for each in named), where
        given = {keyword.arg for keyword in call.keywords}
        if call.func.id != "N_" and None not in given:
            assert named - ({"n"} if is_plural else set()) == given, where


@pytest.mark.parametrize("name", WITH_PAGE)
def test_the_underscore_is_not_also_a_spare_name(name):
    names = [node for node in ast.walk(WITH_PAGE[name]) if getattr(node, "id", None) == "_"]
    assert len({type(node.ctx) for node in names}) <= 1


@pytest.mark.parametrize(
    ("n", "text"), [(1, "1 row"), (0, "0 rows"), (1.001, "1 row"), (1.5, "1.5 rows")]
)
def test_the_plural_follows_the_number_that_is_shown(n, text):
    assert ngettext("{n} row", "{n} rows", n) == text


def test_braces_in_a_value_stay_text():
    assert _("Column {name}.", name="{x}") == "Column {x}."


def test_each_thread_keeps_its_language_and_hands_it_to_its_helpers(monkeypatch):
    class Tagged(gettext.NullTranslations):
        def __init__(self, name):
            self.name = name

        def gettext(self, message):
            return f"{self.name}:{message}"

    def visit(name):
        with speaking(name):
            return set(threads.parallel_map(lambda item: _("Tree"), range(2_000), n_values=10**9))

    monkeypatch.setattr(language, "catalogue", Tagged)
    with ThreadPoolExecutor() as pool:
        assert list(pool.map(visit, ["zh", "de"])) == [{"zh:Tree"}, {"de:Tree"}]
