"""What speeds up long columns changes no cell."""

import datetime
import random

import numpy as np
import pandas as pd
import pytest

from dtengine.tables import parse_table, reader


def column_of(texts, separator=",", **options):
    lines = [f"x{separator}y", *(f"{text}{separator}k" for text in texts)]
    return parse_table("\n".join(lines), options=reader.ReadOptions(**options))


@pytest.mark.parametrize("seed", range(12))
def test_numbers_are_those_of_python_wherever_they_change_their_form(seed):
    draw = random.Random(seed)
    forms = ["{:.0f}", "{:.2f}", "{!r}", "{:.3e}", " {:.1f} ", "{:+.1f}"]
    gaps = draw.sample(["", "NA", "nan", "-", "?", "n.a."], seed % 3)
    texts = []
    for form in draw.choices(forms, k=3):
        texts += [form.format(draw.gauss(0, 20)) for _ in range(40)]
    for place, gap in zip(draw.sample(range(20, 120), len(gaps)), gaps, strict=True):
        texts[place] = gap
    expected = [np.nan if text in gaps else float(text) for text in texts]
    with_commas = [text if text in gaps else text.replace(".", ",") for text in texts]
    for table in (column_of(texts), column_of(with_commas, ";")):
        np.testing.assert_array_equal(table.frame["x"], expected)
        assert set(table.understood.missing) == set(gaps) - {""}


@pytest.mark.parametrize("usual", ["{}", "{}.5"])
def test_one_late_cell_still_counts(usual):
    texts = [usual.format(number % 50) for number in range(1200)]
    assert column_of([*texts, "007", *texts]).frame["x"].tolist() == [*texts, "007", *texts]
    for stray in ("0x10", "inf", "1-2"):
        table = column_of([*texts, stray, *texts])
        assert table.frame["x"].isna().tolist() == [False] * 1200 + [True] + [False] * 1200
        assert f'"{stray}" in row 1202' in table.notes[0].text
    long = "12345678901234567"
    assert column_of([long, *texts, "1.5"]).frame["x"][0] == long


@pytest.mark.parametrize("padded", ["{} ", " {}", "\u3000{}", "{}\xa0", "e\u0301{}"])
def test_free_text_is_tidied_too(padded):
    texts = [f"note {number}" for number in range(400)]
    found = column_of([*texts[:300], padded.format("x"), *texts[300:]]).frame["x"]
    assert found.tolist() == [*texts[:300], "éx" if "e" in padded else "x", *texts[300:]]


def test_a_sample_tells_addresses_from_amounts():
    addresses = [f"10.0.{number // 200}.{number % 200}" for number in range(600)]
    assert column_of(addresses).frame["x"].tolist() == addresses
    assert column_of(f"${number}" for number in range(600)).frame["x"].tolist() == [*range(600)]


@pytest.mark.parametrize(
    "layout",
    ["%m/%d/%Y %H:%M", "%d.%m.%Y, %H:%M:%S", "%d %b %Y %I:%M %p", "%Y/%m/%dT%H:%M:%S.%f%z"],
)
def test_times_of_day_are_those_of_strptime(layout):
    zone = datetime.timezone(-datetime.timedelta(hours=3, minutes=30))
    start = datetime.datetime(2023, 12, 20, tzinfo=zone)
    texts = [(start + n * datetime.timedelta(seconds=4321.25)).strftime(layout) for n in range(300)]
    expected = pd.to_datetime([datetime.datetime.strptime(t, layout) for t in texts], utc=True)
    found = column_of((text.replace(" 0", " ") for text in texts), ";").frame["x"]
    assert found.tolist() == expected.tz_localize(None).tolist()
