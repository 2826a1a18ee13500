"""Snowflake's Python connector against the server on SERVE_PORT. connector.test.ts starts both."""

import os
import unittest
from datetime import date, datetime, time, timedelta, timezone
from decimal import Decimal
from pathlib import Path

import snowflake.connector
from snowflake.connector.errors import DatabaseError, Error, ProgrammingError

INDIA = timezone(timedelta(hours=5, minutes=30))
MOMENT = datetime(2026, 1, 2, 3, 4, 5, 678901)


def connect(**options):
    settings = {
        "protocol": "http",
        "host": "127.0.0.1",
        "port": int(os.environ["SERVE_PORT"]),
        "account": "local",
        "user": "tester",
        "password": "secret",
        "database": "PY",
        "schema": "PUBLIC",
        "paramstyle": "qmark",
        "disable_ocsp_checks": True,
        "login_timeout": 60,
    }
    return snowflake.connector.connect(**settings | options)


def setUpModule():
    with connect() as connection:
        connection.cursor().execute("CREATE DATABASE py")


class Connector(unittest.TestCase):
    def setUp(self):
        self.connection = self.enterContext(connect())
        self.cursor = self.connection.cursor()

    def rows(self, statement, values=None):
        return self.cursor.execute(statement, values).fetchall()

    def test_a_wrong_password_is_refused(self):
        with self.assertRaisesRegex(DatabaseError, "Incorrect username or password"):
            connect(password="wrong")

    def test_a_long_result_comes_whole(self):
        rows = self.rows("SELECT SEQ4() AS n, 'é' FROM TABLE(GENERATOR(ROWCOUNT => 12000)) ORDER BY n")
        self.assertEqual(rows, [(n, "é") for n in range(12000)])
        self.assertEqual(self.cursor.rowcount, 12000)

    def test_rowcount_is_that_of_the_rows_written(self):
        self.rows("CREATE TEMPORARY TABLE t (n INT)")
        for statement, count in [
            ("-- Why.\nINSERT INTO t VALUES (1), (2), (3), (4)", 4),
            ("UPDATE t SET n = n + 10 WHERE n > 1", 3),
            ("DELETE FROM t WHERE n > 12", 2),
            ("DELETE FROM t WHERE FALSE", 0),
            (
                """MERGE INTO t USING (SELECT column1 AS n FROM VALUES (1), (2), (3)) s ON t.n = s.n
                WHEN MATCHED THEN UPDATE SET n = 0 WHEN NOT MATCHED THEN INSERT VALUES (s.n)""",
                3,
            ),
            ("INSERT ALL INTO t INTO t SELECT 1", 2),
        ]:
            with self.subTest(statement):
                self.assertEqual(self.cursor.execute(statement).rowcount, count)

    def test_a_bound_value_comes_back_as_it_was(self):
        for value in [
            MOMENT,
            datetime(1969, 12, 31, 23, 59, 59, 500000),
            datetime(1970, 1, 1),
            date(1970, 1, 2),
            date(1900, 1, 1),
            date(9999, 12, 31),
            time(0, 0, 0, 1),
            time(23, 59, 58),
            b"\x00\xff",
            Decimal("-1234.50"),
            Decimal("1E-10"),
            10**37,
            0.1,
            True,
            "it's ? :1",
            None,
        ]:
            with self.subTest(value):
                [(found,)] = self.rows("SELECT ?", [value])
                self.assertEqual((found, type(found)), (value, type(value)))

    def test_a_bound_time_keeps_its_zone(self):
        zoned = MOMENT.replace(tzinfo=INDIA)
        [(tz, ltz)] = self.rows("SELECT ?, ?", [("TIMESTAMP_TZ", zoned), ("TIMESTAMP_LTZ", zoned)])
        self.assertEqual((tz.isoformat(), ltz), (zoned.isoformat(), zoned))

    def test_session_parameters_apply(self):
        query = "SELECT TO_VARCHAR('2026-01-01 00:00 +00:00'::TIMESTAMP_LTZ, 'HH24:MI')"
        with connect(session_parameters={"timezone": "Asia/Tokyo", "QUERY_TAG": "test"}) as connection:
            cursor = connection.cursor()
            self.assertEqual(cursor.execute(query, _statement_params={"TIMEZONE": "UTC"}).fetchone(), ("00:00",))
            self.assertEqual(cursor.execute(query).fetchone(), ("09:00",))

    def test_a_session_parameter_that_cannot_apply_is_refused(self):
        for name, value in [("TIMEZONE", "Nowhere"), ("NO_SUCH", 1), ("QUOTED_IDENTIFIERS_IGNORE_CASE", True)]:
            with self.subTest(name), self.assertRaisesRegex(DatabaseError, name):
                connect(session_parameters={name: value})

    def test_without_autocommit_only_a_commit_keeps_rows(self):
        self.rows("CREATE TABLE kept (word VARCHAR)")
        with connect(autocommit=False) as connection:
            connection.cursor().execute("INSERT INTO kept VALUES ('lost')")
            connection.rollback()
            connection.cursor().execute("INSERT INTO kept VALUES ('from Python')")
        self.assertEqual(self.rows("SELECT * FROM kept"), [("from Python",)])

    def test_executemany_inserts_every_row(self):
        rows = [
            (
                n,
                None if n % 2 else f"'{n}?",
                MOMENT + timedelta(days=n) if n else None,
                date(1970, 1, 2),
                Decimal("1.25"),
            )
            for n in range(50)
        ]
        for style, marks in [
            ("qmark", "?, ?, ?, ?, (?)"),
            ("numeric", ":1, :2, :3, :4, :5"),
            ("pyformat", "%s, %s, %s, %s, %s"),
        ]:
            with self.subTest(style), connect(paramstyle=style) as connection:
                cursor = connection.cursor()
                cursor.execute("CREATE TEMPORARY TABLE t (n INT, s VARCHAR, at TIMESTAMP, d DATE, m NUMBER(9,2))")
                self.assertEqual(cursor.executemany(f"INSERT INTO t VALUES ({marks})", rows).rowcount, 50)
                self.assertEqual(cursor.execute("SELECT * FROM t ORDER BY n").fetchall(), rows)

    def test_executemany_takes_times_beside_none_with_their_type(self):
        # Without it the connector sends the column as text.
        # https://github.com/snowflakedb/snowflake-connector-python/issues/750
        rows = [(1, date(1970, 1, 2), time(3, 4, 5)), (2, None, None)]
        self.rows("CREATE TEMPORARY TABLE t (n INT, d DATE, at TIME)")
        typed = [(n, ("DATE", day), ("TIME", at)) for n, day, at in rows]
        self.cursor.executemany("INSERT INTO t VALUES (?, ?, ?)", typed)
        self.assertEqual(self.rows("SELECT * FROM t ORDER BY n"), rows)

    def test_executemany_inserts_no_row_if_one_is_bad(self):
        self.rows("CREATE TEMPORARY TABLE t (s VARCHAR(1))")
        with self.assertRaisesRegex(ProgrammingError, "too long"):
            self.cursor.executemany("INSERT INTO t VALUES (?)", [("a",), ("bb",)])
        self.assertEqual(self.rows("SELECT * FROM t"), [])

    def test_put_fills_the_user_stage(self):
        file = Path("rows.csv").absolute()
        file.write_text("a,b\n")
        self.assertIn("UPLOADED", self.rows(f"PUT 'file://{file}' @~/in AUTO_COMPRESS = FALSE")[0])
        self.assertEqual(self.rows("LIST @~/in"), [("in/rows.csv", 4)])
        self.rows(f"PUT 'file://{file}' @~/packed")
        self.assertEqual(self.rows("LIST @~/packed")[0][0], "packed/rows.csv.gz")

    def test_a_result_is_found_by_its_id_from_any_session(self):
        self.cursor.execute_async("SELECT 42")
        query_id = self.cursor.sfqid
        with connect() as other:
            for cursor in [other.cursor(), self.connection.cursor()]:
                cursor.get_results_from_sfqid(query_id)
                self.assertEqual(cursor.fetchall(), [(42,)])
        self.rows("SELECT 1")
        query_id = self.cursor.sfqid
        self.assertEqual(self.rows("SELECT LAST_QUERY_ID()"), [(query_id,)])

    def test_an_asynchronous_failure_names_its_cause(self):
        self.cursor.execute_async("SELECT * FROM no_such")
        with self.assertRaisesRegex(ProgrammingError, "NO_SUCH"):
            self.cursor.get_results_from_sfqid(self.cursor.sfqid)
            self.cursor.fetchall()

    def test_a_request_of_100_mb_is_refused_and_the_session_goes_on(self):
        with self.assertRaisesRegex(Error, "413"):
            self.rows("SELECT ?", ["x" * 100_000_000])
        self.assertEqual(self.rows("SELECT 1"), [(1,)])


if __name__ == "__main__":
    unittest.main()
