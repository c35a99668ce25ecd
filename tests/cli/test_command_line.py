"""The `dtengine` command. .ci/check_wheel runs it as installed, with the server."""

import io
import subprocess
import sys
import threading
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from dtengine import load_model
from dtengine.cli import messages
from dtengine.learn.presets import PRESETS
from tests.export.running import assert_agrees
from tests.reference_tables import DATA


def test_fit_then_predict(run):
    melons = DATA / "watermelon_2.csv"
    status, out, err = run("fit", melons, "--target", "好瓜", "--algorithm", "id3", "--save", "m")
    assert status == 0 and out.startswith("纹理") and "编号" in err
    assert "Training accuracy: 100.0% on 17 rows (baseline 52.9%)" in out
    status, out, err = run("predict", "m", melons)
    scored = pd.read_csv(io.StringIO(out))
    assert (status, err) == (0, "") and out.startswith("编号,")
    assert scored["prediction"].tolist() == scored["好瓜"].tolist()
    assert run("predict", "m", melons, "--output", "out.csv") == (0, "", "")
    assert pd.read_csv("out.csv").equals(scored)


@pytest.mark.parametrize(
    ("example", "label"),
    [
        ("iris", "Cross-validated accuracy"),
        ("penguins", "Test accuracy"),
        ("auto_mpg", "Test RMSE"),
    ],
)
def test_the_score_says_what_it_is(run, example, label):
    assert f"\n{label}: " in run("fit", example)[1]


@pytest.mark.parametrize(
    ("algorithm", "example", "summary"),
    [
        ("oblique", "penguins", "Oblique CART tree for species: "),
        ("linear", "auto_mpg", "Linear leaves tree for mpg: "),
        ("rules", "penguins", " rules, grown on "),
        ("boosted", "penguins", " trees, grown on "),
        ("gradient", "auto_mpg", " trees, grown on "),
    ],
)
def test_the_rest_of_the_family_fits_and_predicts(run, algorithm, example, summary):
    status, out, _ = run("fit", example, "--algorithm", algorithm, "--save", "m")
    assert status == 0 and summary in out and "Tree 2 of" not in out
    model, scored = load_model("m"), pd.read_csv(io.StringIO(run("predict", "m", example)[1]))
    assert model.max_depth == PRESETS[algorithm].pruning.limits.max_depth
    assert_agrees(scored["prediction"].tolist(), model, scored)
    assert scored["rule"].notna().all()


def test_rows_that_early_stopping_holds_out_are_not_counted_as_grown_on(run):
    """A quarter of the rows are the test set, and a tenth of the rest are held out."""
    x, noise = np.random.default_rng(0).normal(size=(2, 4_000))
    pd.DataFrame({"x": x, "y": x + noise}).to_csv("t.csv", index=False)
    out = run("fit", "t.csv", "--algorithm", "gradient", "--workbook", "w.xlsx")[1]
    assert "grown on 2,700 rows" in out
    sheets = pd.read_excel("w.xlsx", sheet_name=None, header=None, engine="calamine").values()
    assert any("was trained on 2,700 rows" in sheet.to_csv() for sheet in sheets)


def test_it_writes_the_files_to_hand_over_and_each_rows_reasons(run):
    files = "--report r.html --workbook w.xlsx --deck d.pptx --save m"
    status, _out, err = run(*f"fit auto_mpg --above 30 --budget 0.2 {files}".split())
    assert status == 0 and "for a budget of 20%" in err
    assert "mpg" in Path("r.html").read_text(encoding="utf-8")
    assert "xl/workbook.xml" in zipfile.ZipFile("w.xlsx").namelist()
    assert "ppt/slides/slide1.xml" in zipfile.ZipFile("d.pptx").namelist()
    scored = pd.read_csv(io.StringIO(run("predict", "m", "auto_mpg", "--reasons")[1]))
    assert (scored.prediction == "> 30").tolist() == (
        scored["probability_> 30"] >= load_model("m").model_.target.cutoff.probability
    ).tolist()
    assert scored.reason_1.notna().all()


def test_a_giveaway_is_named_with_the_option_that_drops_it(run):
    penguins = pd.read_csv(DATA / "penguins.csv")
    penguins.assign(**{"ring colour": penguins.species.str[0]}).to_csv("t.csv", index=False)
    assert "--ignore 'ring colour'" in run("fit", "t.csv", "--target", "species")[2]
    assert "Warning" not in run("fit", "t.csv", "--target", "species", "--ignore", "ring colour")[2]


def test_a_rare_class_is_balanced(run):
    x = np.arange(400) % 100 / 10
    pd.DataFrame({"x": x, "fraud": np.where(x > 9.4, "yes", "no")}).to_csv("t.csv", index=False)
    _, out, _ = run("fit", "t.csv", "--save", "m")
    assert "Test balanced accuracy" in out and "Test recall of yes: 100.0%" in out
    assert load_model("m").class_weight == "balanced"


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("", 2, "COMMAND"),
        ("fit iris --algorithm c50", 2, "invalid choice"),
        ("fit iris --max-depth -1", 2, "whole number"),
        ("fit absent.csv", 1, "absent.csv: No such file"),
        ("fit iris --target colour", 1, 'no column "colour"'),
        ("fit iris --task regression", 1, "should hold numbers"),
        ("fit iris --above 3", 1, "must hold numbers"),
        ("fit iris --positive rose", 1, 'no class "rose"'),
        ("fit iris --cost setosa rose 2", 1, 'no class "rose"'),
        ("fit iris --cost setosa virginica lots", 1, "a number above 0"),
        ("fit iris --cost setosa setosa 2", 1, "two different classes"),
        ("fit auto_mpg --balance", 1, "this target is numeric"),
        ("fit iris --group species", 1, "not the target"),
        ("fit iris --kind colour category", 1, '"colour"'),
        ("app absent.csv", 1, "absent.csv: No such file"),
        ("fit iris --scoring latest", 1, "no column of dates"),
        ("fit iris --cutoff 0.2 --budget 0.1", 2, "not allowed with"),
        ("fit auto_mpg --cutoff 0.2", 1, "--cutoff does not apply to"),
        ("fit iris --save a --deck a", 1, "Two files"),
        ("fit iris --encoding nonsense", 1, "nonsense"),
        (
            "fit auto_mpg --algorithm c45",
            1,
            "cart, ctree, chaid, linear, scorecard, forest or gradient, or --task classification.",
        ),
        ("fit auto_mpg --algorithm oblique", 1, "'oblique' is for classification"),
        ("fit iris --algorithm linear", 1, "boosted, forest or gradient."),
        ("fit iris --save absent/m.json", 1, "folder that exists"),
        ("fit dates.csv --save dates.csv", 1, "destroy the input"),
        ("fit dates.csv", 1, "--no-day-first"),
        ("predict dates.csv iris", 1, "not a dtengine model"),
    ],
)
def test_an_error_is_one_line(run, tmp_path, arguments, status, message):
    (tmp_path / "dates.csv").write_text("day,y\n01/02/2024,a\n03/04/2024,b\n")
    found, out, err = run(*arguments.split())
    assert (found, out) == (status, "")
    assert message in err.splitlines()[-1] and err.count("dtengine: error:") == 1


def test_the_sidebars_settings_are_options(run):
    """Quinlan's tree has five leaves, and its root three branches."""
    fit = "fit play_tennis --algorithm id3 "
    assert "5 leaves" in run(*fit.split())[1]
    assert "3 leaves" in run(*(fit + "--min-samples-leaf 3").split())[1]
    assert "1 leaf" in run(*(fit + "--max-leaves 1").split())[1]
    assert "--trials does not apply to id3" in run(*(fit + "--trials 3").split())[2]


def test_long_work_reports_progress(monkeypatch):
    has_told = threading.Event()
    monkeypatch.setattr(messages, "SECONDS_BETWEEN_REPORTS", 0.001)
    monkeypatch.setattr(messages, "tell", lambda text: text == "Fitting… 50%" and has_told.set())
    with messages.reporting("Fitting…") as progress:
        progress(0.5)
        assert has_told.wait(60)


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "dtengine", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True, cwd=DATA.parent)
    assert "predict" in done.stdout and "numpy" not in done.stderr
