"""The ways in which textbooks print their tables."""

import pytest

from dtengine import read_table
from dtengine.runtime.errors import DataError
from dtengine.tables import counts


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("130K;65K;92.5K", [130_000, 65_000, 92_500]),
        ("$50k;$900;$1.2M", [50_000, 900, 1_200_000]),
        ("300 K;280 K;310 K", [300, 280, 310]),
        ("3Kg;4Kg;5Kg", [3, 4, 5]),
        ("3M;6M;12M", ["3M", "6M", "12M"]),
    ],
)
def test_a_letter_for_thousands(cells, expected):
    text = "amount,y\n" + "".join(f"{cell},a\n" for cell in cells.split(";"))
    assert read_table(text.encode())["amount"].tolist() == expected


def test_a_sideways_table_is_named_and_can_be_turned():
    text = b"x 1 2 3 4 5\ny 1.1 1.3 2.5 5.2 6.1\n"
    with pytest.raises(DataError, match="sideways=True"):
        read_table(text)
    turned = read_table(text, sideways=True).to_dict("list")
    assert turned == {"x": [1, 2, 3, 4, 5], "y": [1.1, 1.3, 2.5, 5.2, 6.1]}


def test_the_counts_of_classes_become_rows():
    text = b"X,Y,C1,C2\n0,0,4,30\n0,1,25,0\n"
    assert counts.class_count_columns(read_table(text)) == ("C1", "C2")
    assert read_table(text, class_counts=["C1", "C2"]).to_numpy().tolist() == [
        [0, 0, "C1", 4],
        [0, 0, "C2", 30],
        [0, 1, "C1", 25],
    ]
    with pytest.raises(DataError, match="no column"):
        read_table(text, class_counts=["C1", "C3"])


def test_ordinary_numbers_are_not_taken_for_counts():
    frame = read_table(b"town,age,pay\na,30,400\nb,41,520\nc,25,380\n")
    assert not counts.class_count_columns(frame) and not counts.count_column(frame)
