"""Headers, titles, totals and other rows that are not data."""

import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, parse_table, roles
from tests.tables.notes import warnings_of

ROOT = Path(__file__).parents[3]
SAMPLES = sorted([*ROOT.glob("data/*.csv"), *ROOT.glob("tests/reference/*.csv")])


def by_name(path):
    return path.stem


@pytest.mark.parametrize("path", SAMPLES, ids=by_name)
def test_a_file_without_a_header_keeps_its_first_row(path):
    data = path.read_bytes().split(b"\n", 1)[1]
    table = parse_table(data)
    expected = pd.read_csv(io.BytesIO(data), header=None).rename(
        columns=lambda i: f"column {i + 1}"
    )
    assert_frame_equal(table.frame, expected)
    assert table.understood.header_row == 0


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name\tage\nLi, Na\t30\nBo\t41", {"name": ["Li, Na", "Bo"], "age": [30, 41]}),
        ("| a | b |\n|---|---|\n| 1 | x |\n", {"a": [1], "b": ["x"]}),
        ("city\nNew York\nRome\nOslo\n", {"city": ["New York", "Rome", "Oslo"]}),
        ("size\n1,5\n2,25\n", {"size": [1.5, 2.25]}),
        ("1,5;2\n2,5;3\n", {"column 1": [1.5, 2.5], "column 2": [2, 3]}),
        (
            '"x" "y"\n"r1" 5 "a b"\n"r2" 6 "c"\n',
            {"column 1": ["r1", "r2"], "x": [5, 6], "y": ["a b", "c"]},
        ),
        (
            '1.0   8\t"a b"\n2.5   4\t"c"\n',
            {"column 1": [1, 2.5], "column 2": [8, 4], "column 3": ["a b", "c"]},
        ),
        ("land,2019,2020\nA,5,6\nB,7,8\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 8]}),
        ("0,1,2\n.5,.6,1\n.7,.8,0\n", {"0": [0.5, 0.7], "1": [0.6, 0.8], "2": [1, 0]}),
        ("1,2,3\n.5,.6,.1\n", {"1": [0.5], "2": [0.6], "3": [0.1]}),
        ("名称　数量\n苹果　3\n", {"名称": ["苹果"], "数量": [3]}),
        (",a\n0,x\n1,y\n", {"column 1": [0, 1], "a": ["x", "y"]}),
        ("# x,y\n1,2\n3,4\n", {"# x": [1, 3], "y": [2, 4]}),
        ("Author,Li\nRows,2\n\nx,y\n1,2\n3,4\n5,6\n", {"x": [1, 3, 5], "y": [2, 4, 6]}),
        ("id,size,\n,low,top\n1,2,3\n4,5,6\n", {"id": [1, 4], "low": [2, 5], "top": [3, 6]}),
        ("x,m,g\n1,2,3\n", {"x": [1], "m": [2], "g": [3]}),
        ("Title\nm,g,s\n1,2,3\n4,5,6\n", {"m": [1, 4], "g": [2, 5], "s": [3, 6]}),
        ('a,b\n5\'11","x\ny"\n6\',z\n', {"a": ["5'11\"", "6'"], "b": ["x\ny", "z"]}),
    ],
)
def test_small_tables_of_odd_shapes(text, expected):
    assert parse_table(text).frame.to_dict("list") == expected


def test_repeated_and_blank_names_are_kept_apart():
    frame = parse_table("a,a,,a (2),column 3\n1,2,3,4,5\n").frame
    assert frame.iloc[0].to_dict() == {
        "a": 1,
        "a (3)": 2,
        "column 3 (2)": 3,
        "a (2)": 4,
        "column 3": 5,
    }


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("name,w,h\n,kg,cm\nA,1,2\nB,3,4\n", 'row 2 ("kg, cm")'),
        ("name,w,h\n,stone,hands\nA,1,2\nB,3,4\n", 'row 2 ("stone, hands")'),
        ("name,w,h\nA,1,2\nB,3,4\nTotal,4,6\n", 'row 4 ("Total, 4, 6")'),
        ("name,w,h\nA,1,2\nB,3,4\n合计,4,6\n\n注：样本\n", 'row 4 ("合计, 4, 6"), row 6'),
        ("name,w,h\nA,1,2\n小计,1,2\nB,3,4\n", "row 3"),
        ("name,w,h\nA,1,2\nname,w,h\nB,3,4\n", "row 3"),
        ("name,w,h\nA,1,2\nB,3,4\nSource: a survey", "row 4"),
    ],
)
def test_rows_that_are_not_data_are_left_out_by_name(text, named):
    table = parse_table(text.encode())
    assert table.frame.to_dict("list") == {"name": ["A", "B"], "w": [1, 3], "h": [2, 4]}
    assert named in warnings_of(table)


def test_a_last_row_with_gaps_is_data():
    assert parse_table("a,b\nx,1\n\ny,2\nz,\n").frame["a"].tolist() == ["x", "y", "z"]


def test_a_header_below_a_title_of_the_same_shape_is_pointed_out():
    text = "Weather,noted,by,Li,2024\n" + (ROOT / "data/play_tennis.csv").read_text()
    assert 'row 2 ("outlook' in warnings_of(parse_table(text))


def test_a_grade_called_average_is_data():
    assert len(parse_table("grade,n\ngood,1\npoor,2\naverage,5\n").frame) == 3


def test_totals_without_a_label_are_pointed_out():
    assert "Row 5 looks like totals" in warnings_of(parse_table("a,b\n1,2\n3,4\n5,7\n9,13\n"))


@pytest.mark.parametrize("before", [3, 300])
def test_a_short_row_is_named(before):
    table = parse_table("a,b,c\n" + "1,2,3\n" * before + "\n4,5\n" + "6,7,8\n" * 50)
    assert f"row {before + 3}" in warnings_of(table)
    assert table.frame["c"].isna().sum() == 1


PEOPLE = (
    "M,Single,Smoker,sick\nF,Married,Never,well\nF,Single,Smoker,sick\nM,Married,Never,well\n" * 5
)
GROUPS = "".join(
    "".join(f"{group},{i},{2 * i + 1}\n" for i in range(1, 6)) + f"{group}{{0}},15,35\n"
    for group in ("North", "South", "East")
)


@pytest.mark.parametrize(
    ("text", "first_name", "shape", "warning"),
    [
        ("Gender,Married,Smoker,Outcome\n" + PEOPLE, "Gender", (20, 4), ""),
        ("Gender,Married,Smoker,sick\n" + PEOPLE, "column 1", (21, 4), "was read as data"),
        ("1,2,3,oops,a\n" + "4,5,6,7,a\n8,9,1,2,b\n" * 6, "column 1", (13, 5), '"oops" in row 1'),
        ("5,2,9,oops\n" + "4,5,6,7\n8,9,1,2\n" * 6, "5", (12, 4), "was read as the header"),
        ("k,y\n" + "True,a\nFalse,b\n" * 10, "k", (20, 2), ""),
        ("city\nNew York\nLos Angeles\n", "city", (2, 1), ""),
        ("when\n2024-01-01 10:00\n2024-01-02 11:00\n", "when", (2, 1), ""),
        (
            "sepal length  width  class\n" + "5.1  3.5  a\n4.9  3.0  b\n" * 9,
            "sepal",
            (18, 4),
            "more names",
        ),
        ("region,x,y\n" + GROUPS.format(" Total"), "region", (15, 3), "subtotals: row 7"),
        ("region,x,y\n" + GROUPS.format(" 汇总") + "总计,45,105\n", "region", (15, 3), "subtotals"),
        ("film,x\n" + "Recall,1\nRecall Total,2\n" * 5, "film", (10, 2), ""),
    ],
    ids=range(11),
)
def test_rows_that_could_pass_for_something_else(text, first_name, shape, warning):
    table = parse_table(text)
    assert (table.frame.columns[0], table.frame.shape) == (first_name, shape)
    assert warning in warnings_of(table)
    assert bool(warnings_of(table)) == bool(warning)


@pytest.mark.parametrize("separator", [",", ", ", " , "])
@pytest.mark.parametrize("mark", ["", "\ufeff"])
def test_joined_files_and_subtotals_far_down(separator, mark):
    part = f"{mark}n,kind\n" + "1,u\n2,v\n" * 40 + "120,Subtotal\n"
    table = parse_table((part * 2 + "\x1a").replace(",", separator).encode())
    assert table.frame.to_dict("list") == {"n": [1, 2] * 80, "kind": ["u", "v"] * 80}
    assert "second header: row 83" in warnings_of(table)


@pytest.mark.parametrize("label", ["Total", "合计"])
@pytest.mark.parametrize("size", [1, 30])
def test_a_recurring_total_is_told_from_a_category_by_its_sums(label, size):
    group = "a,1\nb,2\nc,3\n" * size
    table = parse_table("g,x\n" + f"{group}{label},{6 * size}\n" * 3)
    assert table.frame["g"].tolist() == ["a", "b", "c"] * 3 * size
    assert f"subtotals: row {3 * size + 2}" in warnings_of(table)
    table = parse_table("g,x\n" + f"{label},7\n{group}" * 3)
    assert ((table.frame["g"] == label).sum(), warnings_of(table)) == (3, "")


@pytest.mark.parametrize("cells", [("1,5", "2,25", "3,75"), ("(1.5)", "$4", "$2.50")])
def test_recurring_totals_are_added_up_as_their_numbers_are_written(cells):
    table = parse_table("g;x\n" + "a;{}\nb;{}\nTotal;{}\n".format(*cells) * 3)
    assert table.frame["g"].tolist() == ["a", "b"] * 3


def test_a_group_total_is_found_when_a_space_follows_the_separator():
    groups = "".join(f"1, {name}\n" * 29 + f"29, {name} Total\n" for name in ("North", "South"))
    assert set(parse_table("x, region\n" + groups).frame["region"]) == {"North", "South"}


@pytest.mark.parametrize("place", [0, 1, 5, 18, 25])
@pytest.mark.parametrize(
    ("header", "row", "long"),
    [
        ("street,area,sold", "Oak Road,{},no", "Flat B, Mill Lane,35,no"),
        ("street,area", "Oak Road,{}", "Flat B, Mill Lane, Leeds, UK,35"),
        ("street,sold", "Road {}a,no", "Flat B, Mill Lane, Leeds,no"),
        ("n,street,owner", "{},Oak Road,Li", "5,Flat B, Mill Lane,Bo"),
    ],
)
def test_a_row_with_a_stray_separator_never_becomes_the_header(place, header, row, long):
    rows = [row.format(number) for number in range(30)]
    rows.insert(place, long)
    with pytest.raises(DataError, match=f"more cells .* row {place + 2} "):
        parse_table("\n".join([header, *rows]))
    width = long.count(",")  # as a spreadsheet saves it again
    table = parse_table("\n".join(r + "," * (width - r.count(",")) for r in [header, *rows]))
    assert (table.understood.header_row, len(table.frame)) == (1, 31)
    assert f"row {place + 2}" in warnings_of(table)


ANSWERS = "".join(
    f"{700 + n},{['Basic', 'Plus'][n % 2]},{'Email' * (n % 2)},{'Phone' * (n % 3 > 0)},"
    f"{['No', 'Yes'][n % 3 > 0]}\n"
    for n in range(20)
)


@pytest.mark.parametrize(
    ("head", "names"),
    [
        (
            "ID,Plan,Via,,Renew\n,Response,Email,Phone,Response",
            "ID,Plan,Via: Email,Via: Phone,Renew",
        ),
        ("ID,Plan,Via,,Renew\n,,Email,Phone,Response", "ID,Plan,Via: Email,Via: Phone,Renew"),
        ("ID,Plan,A,B,Renew\n,Response,,,Response", "ID,Plan,A,B,Renew"),
        ("ID,Q1,Q2,Q3,Q4\nNumber,Plan?,Mail?,Call?,Renew?", "ID,Q1,Q2,Q3,Q4"),
        ("ID,Q1,Q2,Q3,Q4\nID,Plan?,Mail?,Call?,Renew?\n{id},{q1},{q2},{q3},{q4}", "ID,Q1,Q2,Q3,Q4"),
        ("ID,Old,,New,\nno,a,b,a,b", "ID,Old: a,Old: b,New: a,New: b"),
    ],
)
def test_several_rows_of_names(head, names):
    table = parse_table(f"{head}\n{ANSWERS}")
    assert (list(table.frame), len(table.frame)) == (names.split(","), 20)
    assert set(table.frame.iloc[:, -1]) == {"No", "Yes"}
    assert_frame_equal(
        parse_table(f"{head}\n{ANSWERS}", options=table.understood).frame, table.frame
    )
    to_score = parse_table(f"{head}\n{ANSWERS}", options=ReadOptions(as_written=True))
    assert list(to_score.cells) == names.split(",")


def test_a_first_row_with_a_gap_and_a_rare_value_is_data():
    assert len(parse_table("ID,Plan,A,B,Renew\n,Gold,Email,,No\n" + ANSWERS).frame) == 21
    assert len(parse_table("ID,Plan,A,,Renew\n,Gold,Email,Phone,No\n" + ANSWERS).frame) == 21


@pytest.mark.parametrize(
    ("types", "flags", "target", "off"),
    [
        ("d\td\tc", "class\tmeta\t", "grows", ["soil"]),
        ("no yes\tdiscrete\tcontinuous", "class", "grows", []),
        ("d\td\tc", "\t\t", "water", []),
    ],
)
def test_the_types_and_roles_of_orange_are_not_data(types, flags, target, off):
    table = parse_table(
        f"grows\tsoil\twater\n{types}\n{flags}\n" + "no\tclay\t1\nyes\tsand\t2\n" * 4
    )
    assert (table.frame["water"].tolist(), warnings_of(table)) == ([1, 2] * 4, "")
    assert roles.suggest_target(table.frame) == target
    assert list(roles.reasons_to_leave_out(table.frame)) == off
