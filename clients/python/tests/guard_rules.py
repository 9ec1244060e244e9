"""The guard's rules on each driver. They need databases, so test/conformance/examples/python.test.mjs runs them."""

import os
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psycopg
import psycopg2
import pymysql
import pytest

import tenure
from tenure.fence import Row, Token, fence, fenced, install_fence


def connect(driver, autocommit):
    if driver == "pymysql":
        where = {"host": "127.0.0.1", "port": int(os.environ["MYSQL_PORT"]), "user": "root", "database": "test"}
        return pymysql.connect(**where, autocommit=autocommit, cursorclass=pymysql.cursors.DictCursor)
    connection = {"psycopg": psycopg, "psycopg2": psycopg2}[driver].connect(os.environ["DATABASE_URL"])
    connection.autocommit = autocommit
    return connection


@pytest.fixture(params=["psycopg", "psycopg2", "pymysql"])
def driver(request):
    return request.param


@pytest.fixture(params=[False, True])
def autocommit(request):
    return request.param


@pytest.fixture
def database(driver, autocommit):
    with closing(connect(driver, autocommit)) as connection:
        install_fence(connection)
        cursor = connection.cursor()
        cursor.execute("DROP TABLE IF EXISTS tally")
        cursor.execute("CREATE TABLE tally (id int PRIMARY KEY, n int, fence_token bigint, narrow float4)")
        cursor.execute("INSERT INTO tally VALUES (1, 0, NULL, NULL)")
        connection.commit()
        yield connection


@pytest.fixture
def lock():
    return Token(str(uuid.uuid4()), 1_700_000_000_000_001)


def total(driver):
    with closing(connect(driver, True)) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT n FROM tally")
        row = cursor.fetchone()
        return row["n"] if driver == "pymysql" else row[0]


def test_threads_take_turns_and_failures_roll_back(database, driver, lock):
    def add(index):
        with suppress(KeyError), fenced(database, lock) as cursor:
            cursor.execute("UPDATE tally SET n = n + 1")
            if index % 2:
                raise KeyError

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add, range(20)))
    with pytest.raises(tenure.StaleTokenError), fenced(database, Token(lock.name, lock.token - 1)):
        pytest.fail("the block ran")
    assert total(driver) == 10


def test_a_commit_inside_the_block_is_reported(database, lock):
    with pytest.raises(tenure.TenureError, match="ended early"), fenced(database, lock) as cursor:
        cursor.execute("COMMIT")


def test_blocks_do_not_nest_and_the_cursor_ends_with_its_block(database, driver, lock):
    with fenced(database, lock) as cursor:
        with pytest.raises(tenure.InvalidArgumentError, match="in a transaction"), fenced(database, lock):
            pass
        cursor.execute("UPDATE tally SET n = n + 1")
    with pytest.raises(Exception, match="closed"):
        cursor.execute("UPDATE tally SET n = n + 1")
    assert total(driver) == 1


def test_a_transaction_that_has_read_already_is_refused(database, autocommit, lock):
    if autocommit:
        database.cursor().execute("BEGIN")
    database.cursor().execute("SELECT n FROM tally")
    with pytest.raises(tenure.InvalidArgumentError, match="in a transaction"), fenced(database, lock):
        pass


def test_fence_needs_a_transaction(database, autocommit, lock):
    if autocommit:
        with pytest.raises(tenure.InvalidArgumentError):
            fence(database, lock)
        database.cursor().execute("BEGIN")
    fence(database, lock)
    database.cursor().execute("COMMIT")
    database.commit()
    with pytest.raises(tenure.StaleTokenError), fenced(database, Token(lock.name, 1)):
        pass


def test_a_narrow_column_is_refused(database, lock):
    row = Row("tally", {"id": 1}, "narrow")
    with pytest.raises(tenure.InvalidArgumentError, match="bigint"), fenced(database, lock, row=row):
        pass
