"""Row weights on the command line."""

import pandas as pd
import pytest

from dtengine import load_model
from dtengine.cli.main import main
from tests.tables.files import spss, weighted_by

SURVEY = pd.DataFrame({"q1": [1, 1, 2, 2], "y": [1, 0, 1, 0], "w": [9, 1, 1, 3], "n": [1, 4, 1, 1]})


@pytest.mark.parametrize(
    ("options", "probability"),
    [([], 0.9), (["--no-weight"], 0.5), (["--weight", "n"], 0.2)],
)
def test_the_rows_count_as_the_file_or_the_option_says(options, probability, tmp_path, capsys):
    (file := tmp_path / "survey.sav").write_bytes(weighted_by(spss(SURVEY), n_after=1))
    model = str(tmp_path / "model.json")
    assert main(["fit", str(file), "--ignore", "n", "--save", model, *options]) == 0
    assert ("weighted by w" in capsys.readouterr().err) == (not options)
    fitted = load_model(model)
    assert list(fitted.feature_names_in_) == ["q1"]
    assert fitted.predict_proba(SURVEY[["q1"]])[0, 1] == pytest.approx(probability)


@pytest.mark.parametrize("name", ["y", "absent"])
def test_a_weight_that_cannot_be_one_is_refused(name, tmp_path):
    SURVEY.to_csv(file := tmp_path / "survey.csv", index=False)
    assert main(["fit", str(file), "--weight", name]) == 1
