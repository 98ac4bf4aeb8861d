import os
import sqlite3
from contextlib import closing

import pytest

from tests.interop.sql.databases import NEW_DATA, write_table


def connect_to_database(dialect):
    if dialect == "sqlite":
        return sqlite3.connect(":memory:")
    if dialect == "duckdb":
        return pytest.importorskip("duckdb").connect(config={"threads": 1})
    if not (server := os.environ.get("TIDYMOD_TEST_POSTGRES")):
        pytest.skip("TIDYMOD_TEST_POSTGRES does not hold the connection string of a PostgreSQL server")
    return pytest.importorskip("psycopg").connect(server, autocommit=True)


@pytest.fixture(scope="session", params=["duckdb", "sqlite", "postgres"])
def database(request):
    """A dialect and a connection whose temporary table "new_data" holds `NEW_DATA`."""
    with closing(connect_to_database(request.param)) as connection:
        write_table(request.param, connection, "new_data", NEW_DATA)
        yield request.param, connection
