"""SPSS and Stata files."""

import datetime
import io
import struct

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pandas.testing import assert_frame_equal

from dtengine import C45Classifier
from dtengine.export.scored import read_for_model, scored_table
from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, limits, parse_table, read_table
from tests.tables.files import spss, weighted_by, written
from tests.tables.notes import warnings_of

DAY = datetime.date(2024, 2, 1)
FRAME = pd.DataFrame(
    {"vote": [2, 1, None], "age": [30.5, 99, 41], "town": ["Oslo", "", "北京"], "day": [DAY] * 3}
)
LABELS = {"vote": {1: "yes", 2: "no", 3: "unsure"}, "age": {99: "Refused"}}


@pytest.fixture(params=[pyreadstat.write_sav, pyreadstat.write_dta], ids=["sav", "dta"])
def data(request, tmp_path):
    request.param(FRAME, tmp_path / "file", variable_value_labels=LABELS)
    return (tmp_path / "file").read_bytes()


def test_labels_stand_for_codes_where_every_code_has_one(data):
    table = parse_table(data)
    expected = FRAME.assign(
        vote=["no", "yes", None],
        town=["Oslo", None, "北京"],
        day=pd.Timestamp(DAY).as_unit("us"),
    )
    assert_frame_equal(table.frame, expected)
    assert 'such as 99 for "Refused"' in warnings_of(table)


def test_a_value_that_spss_declares_missing_is_a_gap(tmp_path):
    pyreadstat.write_sav(FRAME, tmp_path / "file", missing_ranges={"age": [99]})
    assert read_table(tmp_path / "file")["age"].isna().tolist() == [False, True, False]


@pytest.mark.parametrize("version", [114, 117, 118])
def test_each_version_that_pandas_writes(version):
    frame = pd.DataFrame({"x": [0.5, 1.5], "n": [1, 2], "kind": pd.Categorical(["b", "a"])})
    data = written(lambda stream: frame.to_stata(stream, write_index=False, version=version))
    assert_frame_equal(read_table(data), frame.astype({"kind": "str"}))


def test_a_file_that_is_cut_off_or_too_long_is_refused(data, monkeypatch):
    for end in (30, len(data) // 2, len(data) - 20):
        with pytest.raises(DataError, match="cut off"):
            read_table(data[:end])
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    with pytest.raises(DataError, match="2 rows"):
        read_table(data)


def test_a_crash_of_the_library_is_a_refusal(data, monkeypatch, tmp_path):
    (tmp_path / "pyreadstat.py").write_text("import os\nos._exit(139)\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(DataError, match="damaged"):
        read_table(data)


def test_each_of_the_date_and_time_formats_of_spss():
    """SPSS counts seconds from 14 October 1582."""
    moment = pd.Timestamp("2021-04-01 13:30:15.25")
    seconds = (moment.to_pydatetime() - datetime.datetime(1582, 10, 14)).total_seconds()
    days = ["DATE11", "ADATE8", "EDATE10", "JDATE7", "SDATE10", "QYR6", "MOYR8", "WKYR10"]
    expected = dict.fromkeys(days, moment.normalize()) | {
        "DATETIME23.2": moment,
        "YMDHMS19": moment,
    }
    stored = dict.fromkeys(expected, seconds)
    others = {"TIME5": 9e4, "TIME11.2": 61.25, "DTIME11": -1800, "MTIME5": 4e8, "MONTH9": 4}
    formats = {f"v{n}": name for n, name in enumerate(stored | others)}
    frame = pd.DataFrame([[*(stored | others).values()], [None] * len(formats)], columns=[*formats])
    table = parse_table(spss(frame.astype(float).assign(n=1), variable_format=formats))
    read, kinds = table.frame.drop(columns="n"), dict(table.understood.kinds)
    assert read.iloc[0].tolist() == [*(expected | others).values()]
    assert read.iloc[1].isna().all()
    assert [kinds[f"v{n}"] for n in (10, 11, 12)] == ["duration", "time", "duration"]


def stata(frame, formats=(), **options):
    data = written(lambda stream: frame.to_stata(stream, write_index=False, **options))
    for each in formats:
        data = data.replace(b"%10.0g".ljust(49, b"\0"), each.encode().ljust(49, b"\0"), 1)
    return data


def test_the_date_formats_of_stata_as_pandas_reads_them():
    formats = "%td %tdDD/NN/CCYY %d %dD_m_Y %tw %tm %tmCCYY-NN %tq %th %ty %tc %tcCCYY-NN-DD_HH:MM"
    values = {"y": [1959, 2020, 2021], "c": [-1e9, 1.9008e12, 1_900_900_000_125]}
    columns = [values.get(each[2:3], [-53, 51, 241]) for each in formats.split()]
    frame = pd.DataFrame({f"v{n}": [*cells, np.nan] for n, cells in enumerate(columns)})
    data = stata(frame.assign(n=[1, 2, 3, 4]), formats.split())
    expected = pd.read_stata(io.BytesIO(data)).drop(columns="n").astype("datetime64[us]")
    assert_frame_equal(read_table(data).drop(columns="n"), expected)


def test_the_formats_of_stata_that_pandas_leaves():
    """1,479,597,200,000 is 2006-11-19 23:13:20 in %tc. %tC has counted 23 leap seconds by then."""
    frame = pd.DataFrame(
        {"a": [1_479_597_200e3], "b": [5.4e6], "c": [22e3], "d": [7.0], "e": [9e99]}
    )
    table = parse_table(stata(frame, ["%tC", "%tcHH:MM", "%-td", "%tg", "%td"]))
    expected = [pd.Timestamp("2006-11-19 23:12:57"), 5400, pd.Timestamp("2020-03-26"), 7, pd.NaT]
    assert table.frame.iloc[0].tolist() == expected
    assert "not dates" in warnings_of(table)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["Worst", "", " "], [0, 1, 2]),
        (["None", "1", "2"], [0, 1, 2]),
        (["2019", "2020", "2021"], [2019, 2020, 2021]),
        (["None", "1-2", "3"], ["None", "1-2", "3"]),
        (["N/A", "-", "?"], ["N/A", "-", "?"]),
    ],
)
def test_no_label_makes_an_answer_missing(labels, expected):
    data = spss(
        pd.DataFrame({"q": [0, 1, 2]}), variable_value_labels={"q": dict(enumerate(labels))}
    )
    assert parse_table(data).frame["q"].tolist() == expected


def test_an_ordinal_scale_keeps_the_order_of_its_codes():
    scale = {10: "Degree", 1: "None", 2: "School", 3: "College", 99: "Refused"}
    data = spss(
        pd.DataFrame({"a": [10, 1, 99, 2], "b": [10, 1, 3, 2], "c": ["B", "C", "A", "B"]}),
        variable_value_labels={"a": scale, "b": scale},
        variable_measure={"a": "ordinal", "b": "nominal", "c": "ordinal"},
        missing_ranges={"a": [99], "b": [99]},
        column_labels={"a": "Highest education"},
    )
    table, order = parse_table(data), ("None", "School", "College", "Degree")
    assert dict(table.understood.orders) == {"a": order, "c": ("A", "B", "C")}
    assert table.frame["a"].cat.codes.tolist() == [3, 0, -1, 1]
    assert table.understood.labels == (("a", "Highest education"),)
    given = read_table(data, kinds={"a": "category", "b": "ordered"})
    assert (given["a"].dtype, tuple(given["b"].cat.categories)) == ("str", order)
    assert read_table(data, kinds={"b": "number"})["b"].tolist() == [10, 1, 3, 2]


@pytest.mark.parametrize("compress", [False, True])
def test_the_weight_variable(compress):
    """The long text before it takes many records, and its own name has a short form."""
    frame = pd.DataFrame(
        {"text": ["a" * 300] * 3, "q": [1, 2, 9], "survey_weight": [1.5, None, -1]}
    )
    details = {
        "column_labels": {"q": "Why?"},
        "variable_value_labels": {"q": {1: "seven b", 2: "eight by"}},
        "missing_ranges": {"q": [{"lo": 8, "hi": 9}]},
        "note": "A document.",
    }
    data = spss(frame, compress=compress, **details)
    assert parse_table(data).understood.roles == ()
    table = parse_table(weighted_by(data))
    assert table.understood.roles == (("survey_weight", "weight"),)
    assert table.frame["survey_weight"].tolist() == [1.5, 0, 0]
    assert "In 2 rows" in warnings_of(table)
    with pytest.warns(UserWarning) as caught:
        read_table(weighted_by(data))
    assert "sample_weight" in str(caught[-1].message)


@pytest.mark.parametrize(("learnt", "scored"), [([1, 2, 3], [1, 2]), ([1, 2], [1, 2, 3])])
def test_a_file_to_score_is_read_as_the_model_needs_whichever_codes_it_has(learnt, scored):
    def file(codes):
        frame = pd.DataFrame({"q": codes, "y": [min(code, 2) for code in codes]})
        return spss(frame, variable_value_labels={"q": {1: "N/A", 2: "Some"}})

    table = parse_table(file(learnt * 4)).frame
    model = C45Classifier().fit(table[["q"]], table["y"]).model_
    predicted = scored_table(model, read_for_model(model, file(scored)))["prediction"]
    assert predicted[:2].tolist() == ["1", "2"]


def in_encoding(data, encoding, **texts):
    for placeholder, text in texts.items():
        data = data.replace(placeholder.encode(), text.encode(encoding))
    return data


@pytest.mark.parametrize("options", [{"version": 114}, {"version": 117, "convert_strl": ["NAME"]}])
def test_stata_text_in_another_encoding(options):
    frame = pd.DataFrame({"NAME": ["AAAA", "Oslo"], "sex": pd.Categorical(["BBBB", "CCCC"])})
    data = stata(frame, variable_labels={"sex": "DDDD"}, **options)
    data = in_encoding(data, "gbk", NAME="城市", AAAA="北京", BBBB="男性", CCCC="女性", DDDD="性别")
    table = parse_table(data, options=ReadOptions(encoding="gbk"))
    assert table.frame.to_dict("list") == {"城市": ["北京", "Oslo"], "sex": ["男性", "女性"]}
    assert table.understood.labels == (("sex", "性别"),)
    unaided = parse_table(data)
    offered = [label for question in unaided.questions for label, _encoding in question.choices]
    assert unaided.frame.equals(table.frame) or any("男性" in label for label in offered)


@pytest.mark.parametrize("text", ["café noir", "café"])
def test_text_that_is_not_in_the_declared_encoding_brings_a_question(text):
    data = in_encoding(spss(pd.DataFrame({"drink": ["cafQ" + text[4:]]})), "latin1", cafQ="café")
    assert [question.option for question in parse_table(data).questions] == ["encoding"]
    assert read_table(data, encoding="latin1")["drink"][0] == text


def test_the_declared_encoding_needs_no_question_and_half_a_character_is_dropped():
    data = spss(pd.DataFrame({"sex": ["AA", "BBC"]})).replace(b"UTF-8", b"CP936")
    data = data.replace(struct.pack("<i", 65001), struct.pack("<i", 936))
    data = in_encoding(data.replace(b"BBC", b"BB\xc4"), "gbk", AA="男", BB="女")
    assert read_table(data)["sex"].tolist() == ["男", "女"]
