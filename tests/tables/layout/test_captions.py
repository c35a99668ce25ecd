"""A table that is copied from a book together with its caption."""

import pytest

from dtengine.tables import parse_table

WEATHER = "Outlook Wind Humidity Play\nSunny Weak High No\nRain Strong High No\nRain Weak Low Yes"
LOANS = "年龄 工作 类别\n青年 否 否\n青年 是 是\n中年 否 否\n老年 是 是"
POINTS = "x y\n1 5.56\n2 5.70\n3 5.91\n4 6.40"


@pytest.mark.parametrize(
    ("caption", "cells"),
    [
        ("Table 3.2 Training examples", WEATHER),
        ("TABLE 3.2. Training examples for the target concept PlayTennis", WEATHER),
        ("Exercise 4: weather data", WEATHER),
        ("表 5.1 贷款申请样本数据表", LOANS),
        ("表5-1 贷款申请样本数据表", LOANS),
        ("表 8.2 训练数据表", POINTS),
    ],
)
def test_the_caption_is_left_out_with_a_note(caption, cells):
    table = parse_table(f"{caption}\n{cells}")
    assert table.frame.equals(parse_table(cells).frame)
    assert [note.warning for note in table.notes] == [False]


@pytest.mark.parametrize(
    "header", ["例1,例2,类别", "Exercise 1,Exercise 2,Grade", "Table,Seats,Tip"]
)
def test_names_that_resemble_a_caption_stay(header):
    assert list(parse_table(f"{header}\n1,5,a\n2,6,b\n3,7,a").frame) == header.split(",")
