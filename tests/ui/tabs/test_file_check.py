"""The check that Predict shows for a scored file."""

import pytest

from dtengine import CARTClassifier
from dtengine.estimators.saving import to_json
from tests.evaluate.test_drift import customers
from tests.ui.harness import Page


@pytest.mark.parametrize("is_model_file", [False, True])
def test_a_scored_file_gets_a_verdict_and_its_evidence(is_model_file):
    (X, y), (new, actual) = customers(600, 0), customers(400, 1)
    if is_model_file:
        page = Page().upload(to_json(CARTClassifier(cp="cv").fit(X, y)), "tree.json")
    else:
        page = Page().upload(X.assign(churn=y))
    page.tab("Predict").set("predict", "file")
    page.upload(new.assign(churn=actual), uploader=page.app.main.file_uploader[0]).unfold("check")
    assert "No change was found" in page.app.success[0].value
    assert ("cross-validation on 600" if is_model_file else "test set, of 150") in page.text
    page.upload(new.eval("minutes = minutes * 60"), uploader=page.app.main.file_uploader[0])
    assert "about 60 times as large" in page.text and "no score can be checked" in page.text
