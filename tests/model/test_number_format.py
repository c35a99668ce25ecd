import pytest

from dtengine.model.number_format import NumberFormat


@pytest.mark.parametrize(
    ("unit", "value", "as_value", "as_difference"),
    [
        ("", 3484.2, "3484", "3484"),
        ("duration", 3484.2, "0:58:04", "0:58:04"),
        ("duration", 3599.7, "1:00:00", "1:00:00"),
        ("duration", 108_000, "30:00:00", "30:00:00"),
        ("duration", -9.58, "-0:00:09.6", "-0:00:09.6"),
        ("duration", 78.5, "0:01:19", "0:01:19"),
        ("duration", 0, "0:00:00", "0:00:00"),
        ("time", 37_800, "10:30:00", "10:30:00"),
        ("%", 0.06768, "6.77%", "6.77 points"),
        ("%", 0.01, "1%", "1 point"),
        ("%", -1.5, "-150%", "-150 points"),
        ("‰", 0.0042, "4.2‰", "4.2 per-mille points"),
        ("$", 1234.56, "$1,235", "$1,235"),
        ("$", 123.456, "$123.46", "$123.46"),
        ("€", -12.5, "-€12.50", "-€12.50"),
        ("£", 3.456, "£3.46", "£3.46"),
        ("$", 40, "$40", "$40"),
        ("$", 0.5, "$0.50", "$0.50"),
        ("$", 0.003456, "$0.003456", "$0.003456"),
        ("USD", 25_000.4, "25,000 USD", "25,000 USD"),
        ("kg", 71.234, "71.23 kg", "71.23 kg"),
        ("元", 88, "88元", "88元"),
    ],
)
def test_a_number_is_written_in_its_unit(unit, value, as_value, as_difference):
    assert NumberFormat(unit).text(value) == as_value
    assert NumberFormat(unit).differences.text(value) == as_difference


@pytest.mark.parametrize("unit", ["", "$", "%", "kg", "duration", "time"])
@pytest.mark.parametrize("value", [0.9, 83.4, 3484, 1_250_000])
def test_values_that_are_close_together_are_told_apart(unit, value):
    form = NumberFormat(unit)
    assert form.text(value, spread=0.002) != form.text(value + 0.001, spread=0.002)


def test_a_change_has_its_sign_before_the_unit():
    assert [*map(NumberFormat("$").signed, (12.5, -3, 0))] == ["+$12.50", "-$3", "$0"]


@pytest.mark.parametrize(
    ("unit", "span", "step"),
    [("time", 5400, 900), ("duration", 400_000, 72_000), ("duration", 2.5, 0.5), ("$", 900, 200)],
)
def test_ticks_fall_on_round_values_of_the_unit(unit, span, step):
    assert NumberFormat(unit).tick_step(span) == pytest.approx(step)
