"""Text in the encodings that spreadsheets write."""

from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from dtengine.runtime.errors import DataError
from dtengine.tables import ReadOptions, parse_table, read_table

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16", "utf-16-le", "utf-32"])
def test_chinese_survives_its_encoding(encoding):
    path = ROOT / "data/watermelon_3.csv"
    assert_frame_equal(read_table(path.read_text("utf-8").encode(encoding)), pd.read_csv(path))


@pytest.mark.parametrize("names", [["年龄", "类别"], ["身高", "体重"], ["x", "类别"]])
def test_a_gbk_header_over_nothing_but_numbers(names):
    data = (",".join(names) + "\n" + "1.5,2\n" * 300).encode("gbk")
    assert list(parse_table(data).frame) == names


def test_an_encoding_is_judged_from_the_whole_file():
    data = ("x,city\n" + "1.5,Paris\n" * 30_000 + "2.5,北京\n").encode()
    assert read_table(data)["city"].iloc[-1] == "北京"


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        *((words, "gbk") for words in ("男 女", "无 a", "已婚 未婚", "A级 B级", "（是） （否）")),
        ("山鸢尾 变色鸢尾", "gbk"),
        ("Москва Казань", "cp1251"),
        ("Да Нет", "cp1251"),
        ("groß Größe", "cp1252"),
        ("<£5 >£5", "cp1252"),
        ("서울 부산", "cp949"),
        ("şehir ilçe", "cp1254"),
        ("Plzeň Třebíč", "cp1250"),
        ("Αθήνα Πάτρα", "cp1253"),
    ],
)
def test_a_few_recurring_words_under_an_english_header(words, encoding):
    first, second = words.split()
    data = ("id,kind,x\n" + f"1,{first},3.5\n2,{second},4.5\n" * 20).encode(encoding)
    table = parse_table(data)
    for question in table.questions:  # the reading that shows the words is the one to pick
        [picked] = [name for label, name in question.choices if first in label]
        table = parse_table(data, options=ReadOptions(encoding=picked))
    assert table.frame["kind"].tolist() == [first, second] * 20


def test_a_very_weak_guess_is_an_ambiguity():
    data = ("id,sex\n" + "1,男\n2,女\n" * 20).encode("gbk")
    table = parse_table(data)
    assert [question.option for question in table.questions] == ["encoding"]
    assert table.understood.encoding is None
    with pytest.raises(DataError, match="encoding='gb18030' \\(\"男, 女"):
        read_table(data)


def test_text_far_below_a_stray_control_character_is_still_checked():
    head = b"a,b\n1,x\0\n" + b"2,y\n" * 60_000
    assert parse_table(head + "3,瓜\n".encode()).frame["b"].iloc[-1] == "瓜"
    with pytest.raises(DataError, match="encoding"):
        read_table(head + "3,瓜\n".encode("gbk"))
