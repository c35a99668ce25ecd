"""The exported SQL on a real PostgreSQL, which .ci/run starts. It makes only temporary tables."""

import os

import pandas as pd
import pytest

from dtengine import CARTClassifier
from tests.export import running
from tests.export.sql.test_details import with_cutoff

SERVER = os.environ.get("DTENGINE_POSTGRES")
TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": "TIMESTAMP"}
pytestmark = pytest.mark.skipif(not SERVER, reason="DTENGINE_POSTGRES names no server")


def ask_postgres(model, X):
    import psycopg
    from psycopg.sql import SQL, Identifier

    X = X.assign(position=range(len(X)))
    columns = SQL(", ").join(
        Identifier(name) + SQL(" " + TYPES.get(cells.dtype.kind, "TEXT"))
        for name, cells in X.items()
    )
    with psycopg.connect(SERVER, options="-c jit=off") as database:
        cursor = database.execute(SQL("CREATE TEMPORARY TABLE rows ({})").format(columns))
        with cursor.copy("COPY rows FROM STDIN") as copy:
            for row in X.astype(object).where(X.notna(), None).to_numpy().tolist():
                copy.write_row(row)
        found = running.result_of(cursor.execute(model.to_sql("rows", "postgres")))
    return found.sort_values("position")


@pytest.mark.parametrize("name", running.AWKWARD_MODELS)
def test_every_kind_of_model(name):
    model, X = running.awkward_models()[name], running.awkward_rows()
    running.assert_details_agree(ask_postgres(model, X), model, X)


@pytest.mark.parametrize("name", ["cart", "c45", "costly softmax"])
def test_a_cutoff(name):
    model, X = with_cutoff(running.awkward_models()[name], 1, 0.23), running.awkward_rows()
    running.assert_details_agree(ask_postgres(model, X), model, X)


def test_a_single_leaf():
    X = pd.DataFrame({"x": [1.0, 2.0, 3.0]})
    model = CARTClassifier(max_depth=0).fit(X, list("aab"))
    running.assert_details_agree(ask_postgres(model, X), model, X)


def test_text_is_read_as_numbers_or_stops_the_query():
    import psycopg

    model = CARTClassifier().fit(pd.DataFrame({"x": [1, 8, 9]}), list("abb"))
    found = ask_postgres(model, pd.DataFrame({"x": ["1.50", "9", "n/a"]}))
    assert found["prediction"].tolist() == list("abb")
    with pytest.raises(psycopg.DataError, match=r"x needs plain numbers, not: \$1,200"):
        ask_postgres(model, pd.DataFrame({"x": ["$1,200"]}))
