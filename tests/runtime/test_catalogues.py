"""Each catalogue has every sentence, and changes only what people read."""

import shutil
import subprocess
import sys
from string import Formatter

import pandas as pd
import pytest
from babel.messages.pofile import read_po

import dtengine
from dtengine.cli.main import main
from dtengine.locale.update import forms, sentences, sources, update
from dtengine.runtime.language import _, catalogue_files, closed_up, ngettext, speaking
from tests.reference_tables import DATA, example

REMEDY = "Run `python -m dtengine.locale.update`, and see docs/developers/translating.md."


def messages(path):
    with path.open("rb") as file:
        return {message.id: message for message in read_po(file) if message.id}


def fields(sentence):
    """Each placeholder's name, format and conversion."""
    return {tuple(field) for _text, *field in Formatter().parse(sentence) if field[0] is not None}


@pytest.fixture(scope="module", params=catalogue_files())
def translated(request):
    return messages(catalogue_files()[request.param])


def test_every_sentence_is_translated_and_none_is_unused(translated):
    used = {message.id for message in sentences(sources()) if message.id}
    assert not used - translated.keys(), REMEDY
    assert not translated.keys() - used, REMEDY
    assert not [key for key, each in translated.items() if each.fuzzy or "" in forms(each.string)]


def test_a_translation_has_the_same_placeholders_and_formats(translated):
    for english, message in translated.items():
        for form in forms(message.string):
            assert fields(form) == fields(forms(english)[-1]), english


def test_updating_adds_and_drops_sentences_and_keeps_translations(tmp_path):
    source, path = tmp_path / "page.py", tmp_path / "dtengine.po"
    shutil.copy(catalogue_files()["zh_CN"], path)
    source.write_text('_("Gain ratio"); N_("Gain ratios"); _(x["key"]); ngettext("ox", "oxen", 2)')
    assert update(path, sentences([source])) == 2
    found = {english: forms(message.string) for english, message in messages(path).items()}
    assert found == {
        "Gain ratio": ["增益率（信息增益比）"],
        "Gain ratios": [""],
        ("ox", "oxen"): [""],
    }

    before = path.read_bytes()
    update(path, sentences([source]))
    assert path.read_bytes() == before


def test_chinese_has_the_books_terms_and_one_plural():
    with speaking("zh_CN"):
        assert [_("Information gain"), _("Gini")] == ["信息增益", "基尼指数"]
        assert [ngettext("{n} row", "{n} rows", n) for n in (1, 2.5)] == ["1 个样本", "2.5 个样本"]
    with speaking("../zh_CN"):
        assert _("Gini") == "Gini"
    assert closed_up("好。 是吗？ Yes. No") == "好。是吗？Yes. No"


def test_english_does_not_import_babel():
    program = "from dtengine.runtime.language import _; import sys; _('Tree'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True, cwd=DATA.parent)
    assert "dtengine.runtime.language" in modules and "babel" not in modules


@pytest.mark.parametrize("name", ["C45Classifier", "CARTClassifier", "RuleSetClassifier"])
def test_code_and_model_files_are_the_same_in_every_language(name, tmp_path):
    X, y = example("watermelon_2_alpha")
    X = X.assign(size=range(len(X)))

    def written():
        model = getattr(dtengine, name)().fit(X, y)
        model.save(tmp_path / "model.json")
        return model.to_python(), model.to_sql("t"), (tmp_path / "model.json").read_bytes()

    assert speaking("zh_CN")(written)() == written()


def test_the_command_speaks_chinese_only_on_request(tmp_path, monkeypatch, capsys):
    model, scored = str(tmp_path / "model.json"), str(tmp_path / "scored.csv")

    def run():
        assert main(["fit", "play_tennis", "--save", model]) == 0
        assert main(["predict", model, "play_tennis", "--reasons", "--output", scored]) == 0
        return "训练" in capsys.readouterr().out, list(pd.read_csv(scored))

    monkeypatch.delenv("DTENGINE_LANGUAGE", raising=False)
    for variable in "LANG", "LC_ALL", "LANGUAGE":
        monkeypatch.setenv(variable, "zh_CN.UTF-8")
    is_chinese, columns = run()
    assert not is_chinese
    monkeypatch.setenv("DTENGINE_LANGUAGE", "zh_CN")
    assert run() == (True, columns)
