"""A value that is typed without Enter is in the very next download or copy."""

import io
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest

from dtengine import load_model
from dtengine.runtime.language import _, speaking
from dtengine.store.link import unpack


@pytest.fixture(params=["en", "zh_CN"])
def app(request, visit):
    """The penguins, on a page that answers slowly, so that a click always beats the new page."""
    app = visit()
    app.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    if request.param != "en":
        app.press("中文")
    app.page.evaluate(
        """() => {
            const send = WebSocket.prototype.send;
            WebSocket.prototype.send = function (data) {
                const copy = data.slice();
                setTimeout(() => send.call(this, copy), 100);
            };
        }"""
    )
    with speaking(request.param):
        yield app


def type_only(app, label, text):
    box = app.page.get_by_label(label, exact=True).and_(app.page.locator("input:visible"))
    box.fill(text)


def copied_link(app):
    app.page.evaluate("navigator.clipboard.writeText('')")
    code = app.page.get_by_test_id("stCode").first
    app.show_toolbar(code)
    code.locator("button").click()
    code.locator("button[aria-label^=Copied]").wait_for(state="attached")
    link = app.page.evaluate("navigator.clipboard.readText()")
    return unpack(dict(parse_qsl(urlsplit(link).query)))


def test_the_export_tab_gives_what_was_typed(app):
    app.click_text(_("Test and validation sets"))
    app.tab(_("Export"))
    share = _("Test set size, %")

    type_only(app, share, "50")
    model = load_model(io.BytesIO(app.download(_("Download the model")))).model_
    assert model.n_rows[0] == 344 / 2
    type_only(app, share, "75")
    assert "258" in app.download(_("Report")).decode()
    type_only(app, share, "40")
    assert copied_link(app).choices.settings["test_share"] == 0.4

    app.press("SQL")
    type_only(app, _("Table name"), "birds")
    assert '"birds"' in app.download(_("Download {file}", file="predict.sql")).decode()

    # A box does not send a value that is out of range, so the page is still the one before.
    saved = []
    app.page.on("download", saved.append)
    type_only(app, share, "99")
    app.page.get_by_role("button", name=_("Download the model")).click()
    app.page.get_by_test_id("stToast").filter(has_text=share).wait_for()
    app.settle()
    assert saved == []


def test_a_teacher_sends_the_exercise_that_was_typed(app):
    app.press(_("Practice"))
    app.click_text(_("For teachers: a link and a sheet"))
    type_only(app, _("Exercise number"), "4321")
    assert copied_link(app).view.practice.seed == 4321

    type_only(app, _("Exercise number"), "765")
    with app.page.expect_download() as started:
        # A slow click, during which the page would be drawn again.
        name = _("Sheet with answers ({form})", form="HTML")
        app.page.get_by_role("button", name=name).click(delay=400)
    assert started.value.suggested_filename == "exercise-765.html"
    title = _("Decision trees: exercise {seed}", seed=765)
    assert title in Path(started.value.path()).read_text(encoding="utf-8")


def test_a_tables_icon_saves_every_row_under_its_own_names(visit, tmp_path):
    n = np.arange(1200)
    table = pd.DataFrame({"phone": [f"+44{i:08}" for i in n], "size": n % 7, "big": n % 7 > 3})
    table.to_csv(path := tmp_path / "calls.csv", index=False)
    app = visit()
    app.upload(path)
    app.tab("Data")
    assert "The first 1,000 of 1,200 rows are shown." in app.text
    app.show_toolbar(app.page.get_by_test_id("stDataFrame"))
    saved = pd.read_csv(io.BytesIO(app.download("Download as CSV")))
    assert saved.columns.tolist() == ["row", "phone", "size", "big"]
    assert saved["phone"].tolist() == ("'" + table["phone"]).tolist()


def test_two_quick_clicks_give_two_files(visit):
    app, names = visit(), []
    app.tab("Export")
    app.page.on("download", lambda file: names.append(file.suggested_filename))
    app.page.get_by_role("button", name="Report").first.click()
    with app.page.expect_download(lambda file: file.suggested_filename == "findings.pptx"):
        app.page.get_by_role("button", name="Deck").first.click()
    app.settle()
    assert sorted(names) == ["findings.pptx", "report.html"]
