"""The workbook and the deck, read back by openpyxl and python-pptx, and the promise beside them."""

import io
import zipfile
from concurrent.futures import CancelledError
from dataclasses import replace

import numpy as np
import openpyxl
import pandas as pd
import pytest
from lxml import etree
from pptx import Presentation
from pptx.enum.shapes import MSO_SHAPE_TYPE

from dtengine import CARTClassifier, CARTRegressor
from dtengine.export.deck.measuring import fitted
from dtengine.export.deck.presentation import to_deck
from dtengine.export.documents.disclosure import Disclosure
from dtengine.export.documents.report import to_report
from dtengine.export.documents.report_data import ReportData
from dtengine.export.workbook import scored_rows
from dtengine.export.workbook.book import to_workbook
from dtengine.learn.edits import Edit
from dtengine.learn.presets import PRESETS
from dtengine.runtime.memo import Memo
from dtengine.study.choices import AboutTarget, Choices
from dtengine.study.setup import Setup

pytestmark = pytest.mark.filterwarnings("ignore:.* extension is not supported")  # data bars


def briefing_of(frame, n_test=0, about=None, title="Table", **choices):
    """The last column is the target, and the last rows are the test rows."""
    target = frame.columns[-1]
    settings = {"scoring": "last", "last_rows": n_test} if n_test else {"scoring": "none"}
    about = {target: AboutTarget(**{"balanced": False} | (about or {}))}
    settings |= choices.pop("settings", {})
    chosen = Choices(target=target, by_target=about, settings=settings, **choices)
    setup = Setup(frame, chosen, Memo())
    study = setup.study()
    return ReportData.of(setup, study, study.fit(setup.config()), title)


def leavers(*groups):
    """Each group is a plan, how many have it, and how many of those leave."""
    rows = [(plan, "yes" if at < gone else "no") for plan, n, gone in groups for at in range(n)]
    return pd.DataFrame(rows, columns=["plan", "left"])


FULLY_GROWN = {"cart.method": "none", "cart.min_split": 2, "cart.min_leaf": 1}
TRAINING = ("monthly", 50, 40), ("yearly", 150, 15)
TEST = ("monthly", 20, 15), ("yearly", 80, 5)


@pytest.fixture(scope="module")
def plans():
    return briefing_of(leavers(*TRAINING, *TEST), 100, {"cutoff": 0.3})


def book_of(report_data):
    return openpyxl.load_workbook(io.BytesIO(to_workbook(report_data)))


def slides_of(report_data):
    return list(Presentation(io.BytesIO(to_deck(report_data))).slides)


def table_in(sheet, corner):
    rows = list(sheet.values)
    start = [row[0] for row in rows].index(corner)
    return pd.DataFrame(rows[start + 1 :], columns=rows[start]).dropna(subset=corner)


def words_on(slide):
    texts = [shape.text_frame.text for shape in slide.shapes if shape.has_text_frame]
    tables = [shape.table for shape in slide.shapes if shape.has_table]
    return "\n".join(texts + [cell.text for table in tables for cell in table.iter_cells()])


def chart_on(slide):
    return next(shape.chart for shape in slide.shapes if shape.has_chart)


def test_the_workbook_has_the_figures_that_are_counted_by_hand(plans):
    book = book_of(plans)
    assert book.sheetnames == ["Summary", "Segments", "Gains", "Scored rows"]
    assert (
        book["Summary"]["A1"].value == "left = yes for 75.0% of one segment, against 20.0% overall"
    )
    segments = table_in(book["Segments"], "#")
    assert "monthly" in segments["Segment"][0]
    assert segments["Training rate"].tolist() == pytest.approx([40 / 50, 15 / 150])
    assert segments["Test rate"].tolist() == pytest.approx([15 / 20, 5 / 80])
    gains = table_in(book["Gains"], "Top share of the rows")
    assert gains["Share found"][:4].tolist() == pytest.approx([0, 7.5 / 20, 15 / 20, 15.625 / 20])
    assert len(book["Segments"]._charts) == len(book["Gains"]._charts) == 1

    rows = table_in(book["Scored rows"], "Row")
    assert rows["Probability of yes"].tolist() == pytest.approx([0.8] * 70 + [0.1] * 230)
    assert rows["Segment"].tolist() == [1] * 70 + [2] * 230
    rows = rows.sort_values("Row")
    assert rows[["plan", "left"]].values.tolist() == leavers(*TRAINING, *TEST).values.tolist()
    assert rows["Used for"].tolist() == ["training"] * 200 + ["test"] * 100


def test_the_deck_has_them_too_in_shapes_that_can_be_edited(plans):
    slides = _cover, finding, tree, segments, gains, _caveats = slides_of(plans)
    training, test = chart_on(finding).plots[0].series
    assert training.values == pytest.approx([0.8, 0.1, 55 / 200])
    assert test.values == pytest.approx([0.75, 5 / 80, 0.2])
    assert "80.0% · 50 rows · #1" in words_on(tree)
    boxes = {str(shape.shape_id) for shape in tree.shapes if shape.has_text_frame}
    ends = tree.element.xpath(".//a:stCxn/@id | .//a:endCxn/@id")
    assert len(ends) == 4 and set(ends) <= boxes
    assert "Holds up" in words_on(segments)
    assert gains.shapes.title.text == "The top 20% of the rows hold 75% of those with left = yes"
    assert "selects 20% of the rows, and finds 75%" in words_on(gains)
    assert MSO_SHAPE_TYPE.PICTURE not in {s.shape_type for slide in slides for s in slide.shapes}


def test_the_report_has_the_segments(plans):
    assert all(part in to_report(plans) for part in ("<h2>Segments", "80.0% (", "75.0% ("))


def test_the_cutoff_decides_the_scored_rows():
    book = book_of(briefing_of(leavers(*TRAINING), about={"cutoff": 0.05}))
    assert set(table_in(book["Scored rows"], "Row")["Prediction"]) == {"yes"}


def test_a_finding_that_the_test_rows_deny_is_not_announced():
    frame = leavers(*TRAINING, ("monthly", 40, 4), ("yearly", 60, 12))
    assert "does not confirm" in briefing_of(frame, 100).headline


def test_without_test_rows_each_file_says_so():
    report_data = briefing_of(leavers(*TRAINING))
    summary = str(list(book_of(report_data)["Summary"].values))
    for text in (summary, words_on(slides_of(report_data)[-1]), to_report(report_data)):
        assert "no test set" in text and "Test rate" not in text


def test_a_column_that_gives_the_answer_away_is_named_in_each_file():
    frame = leavers(*TRAINING)
    frame.insert(0, "reason", frame["left"].map({"yes": "moved", "no": "stayed"}))
    report_data = briefing_of(frame)
    summary = str(list(book_of(report_data)["Summary"].values))
    for text in (summary, words_on(slides_of(report_data)[-1]), to_report(report_data)):
        assert "reason alone predicts the target" in text


def test_rates_follow_the_row_weights():
    frame = leavers(*TRAINING)
    frame.insert(0, "w", np.where(frame["left"] == "yes", 2.0, 1.0))
    segments = table_in(book_of(briefing_of(frame, weight="w"))["Segments"], "#")
    assert segments["Training rate"].tolist() == pytest.approx([80 / 90, 30 / 165])
    assert segments["Training rows"].tolist() == [50, 150]


def test_a_quantity_below_zero_has_means_by_tenth_and_no_lift():
    frame = pd.DataFrame({"shop": ["a", "b"] * 50, "profit": [9.5, -20.5, 10.5, -19.5] * 25})
    report_data = briefing_of(frame, 40, {"task": "regression"})
    gains = table_in(book_of(report_data)["Gains"], "Top share of the rows")
    assert gains["Mean in this tenth"].tolist() == pytest.approx([10] * 5 + [-20] * 5)
    assert "Lift" not in gains and "×" not in "".join(map(words_on, slides_of(report_data)))


def test_the_mean_of_one_test_row_is_kept_out_of_the_report_and_the_deck():
    pay = [100.5, 101.5, 900.5, 901.5] * 10 + [100.5, 101.5, 102.5, 777.0]
    grades = ["a", "a", "b", "b"] * 10 + ["a", "a", "a", "b"]
    report_data = briefing_of(
        pd.DataFrame({"grade": grades, "pay": pay}), 4, {"task": "regression"}
    )
    slides = slides_of(report_data)
    assert "777" not in "".join(map(words_on, slides)) + to_report(report_data).split("<svg")[0]
    assert report_data.headline == "grade is the most important feature for predicting pay"


def mixed_table(task):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.integers(0, 40, 120) / 4, "kind": rng.choice([*"abcd"], 120)})
    signal = frame["x"] + 4 * (frame["kind"] == "a") + rng.normal(0, 1, 120)
    frame.loc[::9, "x"] = np.nan
    frame["y"] = signal if task == "regression" else pd.cut(signal, 3, labels=[*"lmh"]).astype(str)
    return frame


@pytest.mark.parametrize(
    ("algorithm", "task"), [(name, task) for name, each in PRESETS.items() for task in each.tasks]
)
def test_every_model_gives_its_own_answers_and_stays_on_the_slides(algorithm, task):
    few = {"rounds": 3, "trials": 3, "trees": 3}
    report_data = briefing_of(
        mixed_table(task), 40, {"task": task}, algorithm=algorithm, settings=few
    )
    rows = table_in(book_of(report_data)["Scored rows"], "Row").sort_values("Row")
    evaluation = report_data.study.evaluate(report_data.fit, "test")
    assert rows["Prediction"][80:].tolist() == evaluation.readable(evaluation.predicted).tolist()
    for shape in (shape for slide in slides_of(report_data) for shape in slide.shapes):
        assert 0 <= shape.left <= shape.left + shape.width <= 12_192_000
        assert 0 <= shape.top <= shape.top + shape.height <= 6_858_000


def test_a_single_leaf_is_no_finding():
    report_data = briefing_of(leavers(("monthly", 50, 10), ("yearly", 50, 10)))
    assert "Gains" not in book_of(report_data).sheetnames
    assert slides_of(report_data)[1].shapes.title.text.startswith("The model finds no segment")


def parts_of(package):
    with zipfile.ZipFile(io.BytesIO(package)) as files:
        for name in files.namelist():
            if name.endswith(".xlsx"):
                yield from parts_of(files.read(name))
            elif name.endswith((".xml", ".rels")):
                yield name, etree.fromstring(files.read(name))


@pytest.mark.parametrize("algorithm", ["cart", "rules", "boosted"])
@pytest.mark.parametrize(
    "name",
    ["=1+1", "{=1+1}", "<r>R&D</r>", "http://a.example", "a\x01\x0b\uffff", "流失" * 20_000],
    ids=["formula", "array", "markup", "link", "control", "long"],
)
def test_a_name_stays_text_wherever_it_goes(name, algorithm):
    frame = leavers(("monthly", 20, 18), ("yearly", 40, 1))
    frame = frame.replace({"monthly": name, "yes": name}).set_axis([name, name + "y"], axis=1)
    report_data = briefing_of(frame, title=name, algorithm=algorithm, columns={name: True})
    workbook = to_workbook(report_data)
    for part, root in [*parts_of(workbook), *parts_of(to_deck(report_data))]:
        if "worksheets" in part:
            assert root.find(".//{*}c/{*}f") is None and root.find(".//{*}hyperlink") is None
    rows = list(openpyxl.load_workbook(io.BytesIO(workbook))["Scored rows"].values)
    cell = openpyxl.utils.escape.unescape(rows[1][-2])
    assert cell == (name if len(name) < 32_767 else name[:32_766] + "…")


def test_dates_gaps_and_rows_without_a_target_keep_their_cells():
    frame = leavers(*TRAINING, ("monthly", 1, 0))
    frame.insert(0, "since", pd.Timestamp("2024-02-29"))
    frame.insert(0, "card", 2**60 + 1)
    frame.loc[200, ["since", "left"]] = None
    rows = table_in(book_of(briefing_of(frame))["Scored rows"], "Row").set_index("Row")
    assert rows.loc[1, ["card", "since"]].tolist() == [str(2**60 + 1), pd.Timestamp("2024-02-29")]
    assert rows.loc[201, ["Used for", "Prediction"]].tolist() == ["not used", "yes"]
    assert rows.loc[201, ["since", "left"]].isna().all()


def test_a_table_that_is_too_long_keeps_its_highest_rows_and_says_so(plans, monkeypatch):
    monkeypatch.setattr(scored_rows, "MAX_CELLS", 140)
    book = book_of(plans)
    assert table_in(book["Scored rows"], "Row")["plan"].tolist() == ["monthly"] * 70
    assert "the 70 highest of 300 rows" in str(list(book["Summary"].values))


def test_a_workbook_can_be_stopped(plans):
    def stop(done):
        if done > 0.1:
            raise CancelledError

    with pytest.raises(CancelledError):
        to_workbook(plans, stop)


def test_the_promise_counts_the_leaves_that_give_rows_away():
    X, pay = pd.DataFrame({"age": range(30)}), np.arange(30.0) ** 2
    grown = {"cp": 0, "min_samples_split": 2}
    each = CARTRegressor(min_samples_leaf=1, **grown).fit(X, pay, np.full(30, 10.0)).model_
    assert "30 leaves have only one or two rows" in Disclosure.of(each).promise
    unknown = replace(each, n_rows=np.full(len(each), np.nan))
    assert "not known" in Disclosure.of(unknown).promise
    for n_odd, told in ((2, "1 leaf has only one or two rows"), (3, "at least 3 rows")):
        model = CARTClassifier(min_samples_leaf=1, **grown).fit(X, X["age"] < n_odd).model_
        assert told in Disclosure.of(model).promise


def test_the_files_lead_with_ranking_where_the_page_does(plans):
    # Of 20 × 80 test pairs, 15 × 75 are in order, and 15 × 5 and 5 × 75 are ties.
    auc = (15 * 75 + (15 * 5 + 5 * 75) / 2) / 1600
    scores = {row[0]: row[2] for row in book_of(plans)["Summary"].values}
    assert (scores["Test set"], scores["Baseline (Test set)"]) == pytest.approx((auc, 0.5))
    for told in (words_on(slides_of(plans)[-1]), to_report(plans)):
        assert "the most probable 20% of 100 test rows contain 75%" in told
        assert f"{auc:.3f}" in told


def test_gaps_under_a_rule_are_pointed_out(plans):
    frame = leavers(*TRAINING).assign(age=40)[["plan", "age", "left"]]
    frame.loc[::20, "plan"] = None
    assert "filtering the table by the rule" in " ".join(briefing_of(frame).notes)
    assert "filtering the table by the rule" not in " ".join(plans.notes)


def test_the_promise_counts_copies_of_a_row_once():
    rng = np.random.default_rng(0)
    people = pd.DataFrame(rng.random((30, 3)).round(3), columns=["age", "height", "pay"])
    report_data = briefing_of(pd.concat([people] * 4, ignore_index=True), settings=FULLY_GROWN)
    assert report_data.fit.tree.n_leaves == 30
    assert "30 leaves have only one or two rows" in report_data.disclosure.promise


def test_the_tree_slide_shows_a_finding_that_lies_too_deep_to_reach():
    names = [f"a rather long name of column {at}" for at in range(7)]
    stops = np.repeat(np.arange(8), [400, 300, 200, 150, 100, 80, 60, 50])
    frame = pd.DataFrame(
        {name: np.where(stops == at, "on", "off") for at, name in enumerate(names)}
    )
    frame["left"] = np.where(stops == 7, "yes", "no")
    report_data = briefing_of(frame, settings=FULLY_GROWN)
    assert report_data.segments.node(report_data.featured).depth == 7
    words = words_on(slides_of(report_data)[2])
    assert "100.0% · 50 rows · #1" in words
    assert "more splits" in words


def test_the_gains_table_gives_each_tenth_its_share_and_its_number_of_rows(plans):
    gains = table_in(book_of(plans)["Gains"], "Top share of the rows")
    assert gains["Top share of the rows"].tolist() == pytest.approx(np.linspace(0, 1, 11))
    assert gains["Rows"].tolist() == pytest.approx(np.linspace(0, 100, 11))


def test_each_file_names_an_edit_and_a_column_that_was_removed_for_leakage():
    frame = leavers(*TRAINING)
    frame.insert(0, "reason", frame["left"].map({"yes": "moved", "no": "stayed"}))
    edits = {"edits": {"cart": (Edit((), "plan"),)}}
    report_data = briefing_of(frame, about=edits, columns={"reason": False})
    summary, slides = str(list(book_of(report_data)["Summary"].values)), slides_of(report_data)
    for text in (summary, words_on(slides[-1]), to_report(report_data)):
        assert "reason was left out of the model" in text
        assert "1 node was edited by hand. Root: a split on plan." in text
    assert "split by hand" in words_on(slides[2])


def test_a_tiny_segment_leads_only_if_it_holds_much_of_the_class():
    def leading(*groups):
        report_data = briefing_of(leavers(*groups), settings=FULLY_GROWN)
        return report_data.segments.rule(report_data.featured)

    assert leading(("a", 30, 30), ("b", 1000, 250), ("c", 2000, 300)) == "plan = b"
    assert leading(("a", 30, 30), ("b", 1000, 20), ("c", 2000, 2)) == "plan = a"


def test_text_that_is_too_long_for_a_slide_is_cut_after_a_word():
    text = "Monthly income < 99.5 and Amount requested ≥ 1095 and Housing situation = rent"
    for room in range(100, 250, 10):
        kept = fitted(text, 12, room, 2).removesuffix(" …")
        assert text.startswith(kept + " ")
