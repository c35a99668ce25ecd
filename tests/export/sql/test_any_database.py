"""SQL gives the model's prediction or stops, whatever the collation, settings and names are."""

import os
import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest

from dtengine import (
    C45Classifier,
    CARTClassifier,
    DataError,
    GradientBoostedClassifier,
    ID3Classifier,
    RuleSetClassifier,
    read_table,
)
from dtengine.estimators.saving import from_json, to_json
from tests.export import running
from tests.export.code.test_recipes import csv, learn

SERVER = os.environ.get("DTENGINE_POSTGRES")
DATABASES = ["sqlite", "duckdb", "postgres"]
BLIND = "CREATE COLLATION pg_temp.blind (provider=icu, locale='und@colStrength=primary', deterministic=false)"  # noqa: E501


class Stopped(Exception):
    pass


def connect(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:"), sqlite3.Error
    if dialect == "duckdb":
        return duckdb.connect(config={"threads": 1}), duckdb.Error
    if not SERVER:
        pytest.skip("DTENGINE_POSTGRES names no server")
    import psycopg

    # Fetching must not depend on the date style that a test sets.
    database = psycopg.connect(SERVER, options="-c jit=off")
    database.adapters.register_loader("timestamptz", psycopg.types.string.TextLoader)
    database.adapters.register_loader("interval", psycopg.types.string.TextLoader)
    return database, psycopg.DataError


def ask(dialect, model, declared, cells, *setup):
    """The result for a table whose column x has the `declared` type, after the statements."""
    database, error = connect(dialect)
    quoted = ("NULL" if c is None else "'" + str(c).replace("'", "''") + "'" for c in cells)
    rows = ", ".join(f"({cell}, {at})" for at, cell in enumerate(quoted))
    with closing(database):
        for statement in (*setup, f"CREATE TEMPORARY TABLE rows (x {declared}, n INTEGER)"):
            database.execute(statement)
        database.execute(f"INSERT INTO rows VALUES {rows}")
        query = model.to_sql("rows", dialect)
        if dialect == "duckdb":  # it needs pytz to fetch a time with a zone
            query = f"SELECT * EXCLUDE (x) FROM ({query})"
        try:
            found = running.result_of(database.execute(query))
        except error as stop:
            raise Stopped(str(stop)) from None
    return found if dialect == "duckdb" else found.sort_values("n")


def predictions(*arguments):
    return ask(*arguments).iloc[:, 0].tolist()


def one_class_each(cells, kind=ID3Classifier):
    labels = [f"class {at}" for at in range(len(cells))]
    return kind().fit(pd.DataFrame({"x": [*cells] * 4}), labels * 4), labels


@pytest.mark.parametrize("kind", [ID3Classifier, CARTClassifier, RuleSetClassifier])
@pytest.mark.parametrize(
    ("dialect", "declared", "setup"),
    [
        ("sqlite", "TEXT COLLATE NOCASE", []),
        ("sqlite", "TEXT COLLATE RTRIM", []),
        ("duckdb", "TEXT COLLATE NOCASE.NOACCENT", []),
        ("duckdb", "TEXT", ["SET default_collation = 'nocase.noaccent'"]),
        ("duckdb", "TEXT", ["SET default_order = 'desc'", "SET integer_division = true"]),
        ("postgres", "TEXT COLLATE pg_temp.blind", [BLIND]),
        ("postgres", 'TEXT COLLATE "tr-x-icu"', []),
        ("postgres", "CITEXT", ["CREATE EXTENSION citext"]),  # rolled back with the rest
    ],
)
def test_a_collation_does_not_merge_categories(dialect, declared, setup, kind):
    names = ["a", "A", "á", "a ", "India", "rose", "rosé"]
    model, cells = one_class_each(names, kind)[0], [*names, "INDIA", "new", None]
    found = ask(dialect, model, declared, cells, *setup)
    running.assert_details_agree(found, model, pd.DataFrame({"x": cells}))


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize("other", ["North", "NE", "Zone 1", "Süd", "北京", "7"])
def test_a_word_may_have_any_case_whatever_the_other_categories_are(dialect, other):
    model, (east, west, third) = one_class_each(["East", "West", other])
    cells = ["EAST", "west", " eAsT ", other]
    assert predictions(dialect, model, "TEXT", cells) == [east, west, east, third]


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize(
    ("names", "cell"),
    [
        (["West", "East"], "East\r"),
        (["West", "East"], "\ufeffEAST\u200b"),
        (["West", "Inc."], "Inc"),
        (["West", "East"], "ＥＡＳＴ"),
        (["Leeds", "New York"], "New\r\nYork"),
        (["1", "2"], "２"),
        (["other", "7"], "07"),
        (["no", "yes"], "true\n"),
        (["北京", "上海"], "上海\n"),
    ],
)
def test_a_spelling_that_the_model_knows_is_never_taken_as_unseen(dialect, names, cell):
    model, labels = one_class_each(names)
    assert model.predict(pd.DataFrame({"x": [cell]})).tolist() == labels[1:]
    with pytest.raises(Stopped, match="x needs the spellings"):
        ask(dialect, model, "TEXT", [cell])


@pytest.mark.parametrize("dialect", DATABASES)
def test_thousands_in_text_of_any_type_stop_the_query(dialect):
    with pytest.raises(Stopped, match="x needs plain numbers"):
        ask(dialect, learn(["1,5"], ["900,5"]), "VARCHAR(20)", ["1.234"])


FEW_DIGITS = "SET extra_float_digits = 0"


@pytest.mark.parametrize("declared", ["DOUBLE PRECISION", "pg_temp.amount", "NUMERIC", "TEXT"])
def test_postgres_reads_every_digit_whatever_it_prints(declared):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.normal(size=60)})
    model = C45Classifier(confidence=None).fit(X, X["x"].rank() // 3 % 2)
    domain = "CREATE DOMAIN pg_temp.amount AS DOUBLE PRECISION"
    found = ask("postgres", model, declared, X["x"], FEW_DIGITS, domain)
    running.assert_details_agree(found, model, X)


@pytest.mark.parametrize(
    ("low", "high", "declared", "too_long"),
    [([0.1], [0.2], "REAL", 0.1000001), (["0:00:00.1"], ["0:00:01"], "FLOAT8", 0.1 + 2e-17)],
)
def test_postgres_stops_at_a_float_whose_text_is_rounded(low, high, declared, too_long):
    model = learn(low, high)
    found = predictions("postgres", model, declared, [0.1, 2, None, "NaN"], FEW_DIGITS)
    assert found[:2] == predictions("postgres", model, declared, [0.1, too_long]) == ["low", "high"]
    with pytest.raises(Stopped, match="SET extra_float_digits"):
        ask("postgres", model, declared, [too_long], FEW_DIGITS)


@pytest.mark.parametrize("style", ["German", "SQL, DMY", "Postgres, MDY"])
@pytest.mark.parametrize(("declared", "clock"), [("DATE", ""), ("TIMESTAMP", " 10:30:00")])
def test_postgres_reads_dates_in_any_style(style, declared, clock):
    cells, setup = ["2024-01-02" + clock, "2024-02-01" + clock], f"SET DateStyle = '{style}'"
    model = learn(cells[:1], cells[1:])
    assert predictions("postgres", model, declared, cells, setup) == ["low", "high"]
    with pytest.raises(Stopped, match="SET DateStyle"):
        ask("postgres", one_class_each(cells)[0], declared, cells, setup)


@pytest.mark.parametrize(
    ("dialect", "setup"),
    [
        ("duckdb", []),
        *(("postgres", [f"SET IntervalStyle = {s}"]) for s in ("iso_8601", "sql_standard")),
    ],
)
def test_an_interval_is_a_duration_in_any_style(dialect, setup):
    model, cells = learn(["26:00:00"], ["26:00:01"]), ["1 day 02:00:00", "1 day 02:00:01"]
    assert predictions(dialect, model, "INTERVAL", cells, *setup) == ["low", "high"]


# Clocks in New York go back in these hours, so one local time stands for two instants.
HOURS = pd.date_range("2024-11-03 03:30", periods=6, freq="h", tz="UTC")


@pytest.mark.parametrize("dialect", ["duckdb", "postgres"])
@pytest.mark.parametrize("zone", ["UTC", "America/New_York", "Asia/Kolkata"])
def test_an_instant_gets_its_prediction_on_a_connection_in_any_zone(dialect, zone):
    setup, (model, labels) = f"SET TimeZone = '{zone}'", one_class_each(HOURS)
    text = read_table(csv(x=HOURS.tz_convert("Asia/Tokyo"), y=labels))
    for each in from_json(to_json(model)), ID3Classifier().fit(text[["x"]], text["y"]):
        for declared in "TIMESTAMPTZ", "TEXT":
            assert predictions(dialect, each, declared, HOURS, setup) == labels
    naive = one_class_each(HOURS.tz_localize(None))[0]
    assert predictions(dialect, naive, "TIMESTAMP", HOURS.tz_localize(None), setup) == labels
    if zone == "UTC":
        assert predictions(dialect, naive, "TIMESTAMPTZ", HOURS, setup) == labels
    else:
        with pytest.raises(Stopped, match="x was trained without a time zone"):
            ask(dialect, naive, "TIMESTAMPTZ", HOURS, setup)


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize("ending", ["+08:00", "+00:30", "-05", " EST", " Asia/Tokyo", " PM", " BC"])
@pytest.mark.parametrize("clock", ["", " 10:00"])
def test_text_stops_at_what_a_cast_would_drop(dialect, ending, clock):
    model = learn(["2024-01-01" + clock], ["2024-01-02" + clock])
    with pytest.raises(Stopped):
        ask(dialect, model, "TEXT", ["2024-01-02 03:00:00" + ending])


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize("cell", ["2024-01-01 24:00", "2024-01-02  10:00", "2024-02-30"])
def test_text_stops_at_an_irregular_day_or_hour(dialect, cell):
    with pytest.raises(Stopped):
        ask(dialect, learn(["2024-01-01"], ["2024-01-02"]), "TEXT", [cell])


@pytest.mark.parametrize("dialect", DATABASES)
def test_text_may_say_that_it_is_in_utc(dialect):
    cells = ["2024-01-01T10:00:00Z", "2024-01-01 10:00:00.5+00:00"]
    model = learn(["2024-01-01 10:00:00"], ["2024-01-01 10:00:01"])
    assert predictions(dialect, model, "TEXT", cells) == ["low", "high"]


LONG = "客户在过去十二个月内对售后服务的总体评价"


def test_long_class_names_keep_a_column_each_in_postgres():
    X = pd.DataFrame({"x": [1, 2, 3]})
    model = CARTClassifier().fit(X, [LONG + ending for ending in ("一般", "很好", "很差")])
    found = ask("postgres", model, "INTEGER", X["x"])
    start = "probability_" + LONG
    assert [*found][1:4] == [start[:29], start[:27] + " (2)", start[:27] + " (3)"]
    running.assert_details_agree(found, model, X)


def test_features_whose_long_names_start_alike_are_refused_for_postgres():
    X = pd.DataFrame({LONG + "：速度": [1, 2], LONG + "：态度": [1, 1]})
    model = CARTClassifier().fit(X, ["a", "b"])
    with pytest.raises(DataError, match="as the same column"):
        model.to_sql("rows", "postgres")
    assert running.run_sqlite(model, X) == ["a", "b"]


@pytest.mark.parametrize("dialect", DATABASES)
@pytest.mark.parametrize("kind", [ID3Classifier, GradientBoostedClassifier])
def test_costs_over_200_classes(dialect, kind):
    X, random = pd.DataFrame({"x": np.arange(200.0)}), np.random.default_rng(0)
    costs = {(c, (c + 1) % 200): float(random.uniform(2, 9)) for c in range(200)}
    few = {"n_estimators": 1, "max_depth": 1, "min_child_weight": 0}
    model = kind(costs=costs, **({} if kind is ID3Classifier else few)).fit(X, np.arange(200))
    cells = [0.0, 77.0, 199.0, None]
    found = predictions(dialect, model, "DOUBLE PRECISION", cells)
    assert found == model.predict(pd.DataFrame({"x": cells}, dtype=float)).tolist()
