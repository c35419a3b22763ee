"""Values and functions on the PostgreSQL port, against a real PostgreSQL."""

import asyncio
import datetime as dt
import uuid
from contextlib import closing
from decimal import Decimal

import asyncpg
import psycopg
import pytest
from database_servers import PostgreSql
from harness import PASSWORD, install
from postgresql_clients import connect

LITERALS = {
    "boolean": ["true", "false"],
    "smallint": ["-32768"],
    "integer": ["0", "2147483647"],
    "bigint": ["-9223372036854775808"],
    "numeric(4,4)": ["0.5", "-0.0001", "0"],
    "numeric(38,3)": ["10000", "-12345678901234567890123456789012345.678", "100000000.01"],
    "real": ["0.1", "100000", "1e6", "-1.5e-5", "NaN"],
    "float8": [
        "0.1",
        "-0",
        "1e14",
        "1e15",
        "0.0001",
        "1e-5",
        "1.7976931348623157e308",
        "Infinity",
        "-Infinity",
    ],
    "text": ["", "Zürich 東京", 'a,"b" \\ {c}', "NULL", " x'y"],
    "bytea": ["", "a,b"],
    "date": ["2024-02-29", "1969-12-31", "0001-01-01", "infinity", "-infinity"],
    "time": ["00:00:00", "23:59:59.25"],
    "timestamp": ["2024-02-29 10:00:00.000001", "1969-12-31 23:59:59.5", "infinity"],
    "timestamptz": ["2024-02-29 10:00:00+05:30", "-infinity"],
    "interval": [
        "0 days",
        "1 year 2 months 3 days 04:05:06.5",
        "-14 months 3 days",
        "-1 day 2 hours",
        "-100 hours",
    ],
    "uuid": ["00000000-0000-0000-0000-000000000001", "f81d4fae-7dec-11d0-a765-00a0c91e6bf6"],
}

# cubit's SQL, and PostgreSQL's for the same value.
EQUIVALENTS = {
    f"({1 - 2**127})::HUGEINT": f"{1 - 2**127}::numeric",
    "18446744073709551615::UBIGINT": "18446744073709551615::numeric",
    "200::UTINYINT": "200::smallint",
    "4294967295::UINTEGER": "4294967295::bigint",
    "TIMESTAMP_S '1960-01-02 03:04:05'": "timestamp '1960-01-02 03:04:05'",
    "TIMESTAMP_MS '2024-01-02 03:04:05.678'": "timestamp '2024-01-02 03:04:05.678'",
    "TIMESTAMP_NS '2024-01-02 03:04:05.123456789'": "timestamp '2024-01-02 03:04:05.123456'",
    "TIMESTAMP '0044-03-15 (BC) 10:00:00'": "timestamp '0044-03-15 10:00:00 BC'",
    "['\\x00\\xFF'::BLOB]": "ARRAY['\\x00ff'::bytea]",
    "'[1, 2]'::JSON": "'[1, 2]'::json",
    "['[1, 2]'::JSON]": "'[[1, 2]]'::text",
    "[]::INTEGER[]": "'{}'::integer[]",
    "[[1], [2, 3]]": "'[[1], [2, 3]]'::text",
    "{'a': 1}": "'{''a'': 1}'::text",
}

TEMPLATES = [
    "YYYY-MM-DD HH24:MI:SS.US",
    'yy "Q"Q ID D DDD',
    "Month FMMonth MON mon Dy DAY",
    "FMDD HH12 am MS %",
    "IYYY-IW WW W",
]
EXPRESSIONS = [
    *(f"to_char(timestamp '2021-01-03 15:04:05.678', '{template}')" for template in TEMPLATES),
    "to_char(timestamp '2021-01-03 15:04:05.012034', 'FMSS.FMMS FMUS')",
    "to_char(date '2024-05-06', 'YYYY-MM')",
    "to_date('06.05.2024', 'DD.MM.YYYY')",
    "to_timestamp('2024-05-06 07:08:09.000001', 'YYYY-MM-DD HH24:MI:SS.US')",
    "to_timestamp(1700000000)",
    "ARRAY['abc' ~ 'b', 'abc' ~ '^b', 'abc' !~ 'x|c$', 'aBc' ~* 'b', 'abc' !~* ('X' || 'y'), 'a' ~ NULL]",
    "ARRAY['a_c' LIKE 'a\\_c', 'abc' LIKE 'a\\_c', 'a%' ILIKE 'A' || '\\%', 'a\\' LIKE 'a\\' ESCAPE '/']",
    r"ARRAY['a_c' LIKE lower ('A\_c'), 'a_c' LIKE 'a\_c'::character varying, 'a_c' LIKE 'a\_c' COLLATE "
    '"C"]',
    r"'a_c' LIKE CASE WHEN true THEN CASE 1 WHEN 1 THEN 'a\_' END END || 'c'",
    r"ARRAY['a_c' ~~ 'a\_c', 'abc' !~~ 'a\_c', 'a_c'~~*'A\_c', 'a_c' OPERATOR(pg_catalog.!~~*) 'A\_c']",
    "ARRAY[$$abc$$ ~ 'b', 'abc' ~ lower ('B'), 'abc' ~ CASE WHEN true THEN 'b' END]",
    "ARRAY['a2' LIKE '%' || 12 % 10, 'a1.5' LIKE 'a' || 1.5, 'a' LIKE text 'a%', 'abc' ~ text 'b']",
    "ARRAY['a-1' LIKE 'a' || -2 + 1, 'ab' LIKE '{\"p\": \"a%\"}'::json->>'p', 'a_' LIKE $x$a\\_$x$]",
    "(SELECT s LIKE max(s) FILTER (WHERE true) OVER () FROM (VALUES ('a')) t(s))",
    "(SELECT ARRAY[x.by ~ 'b', x.when !~ 'b', \"ON\" ~ 'b'] FROM (VALUES ('abc', 'abc', 'abc')) "
    'x("by", "when", "ON"))',
    "'{1.5}'::double precision[]",
    "-1 = ANY('{-1,2}')",
    "(SELECT max(n) FROM (SELECT CAST(generate_series (1, 3) AS text) AS n) t)",
    "(SELECT max(n) FROM generate_series (1, 3) AS n)::bigint",
    "0.1::float",
    "(SELECT sum(n) FROM (SELECT generate_series(1, 3) AS n) t)::bigint",
    "current_setting(lower('TIMEZONE'))",
    "round(1.23456::numeric, 4)",
    "2 = ANY('{1,2}') AND 'b' <> ALL('{a,\"c d\"}'::text[])",
    "(SELECT max(n) FROM generate_series(1, 3) AS n)::bigint",
]

VALUES = [
    *(True, -7, 2**40, 10**30, 0.1, float("inf"), "it's ü", b"\0\xff\\", uuid.UUID(int=2**127 + 5)),
    *(Decimal("-0.00012300"), Decimal("1E+5"), Decimal("12345678901234567890.123456789")),
    *(dt.date(1999, 12, 31), dt.time(1, 2, 3, 4), dt.datetime(2024, 1, 2, 3, 4, 5, 6)),
    *(
        dt.datetime(2024, 1, 2, tzinfo=dt.timezone(dt.timedelta(hours=9))),
        dt.timedelta(days=-3, microseconds=5),
    ),
    *([1, None, 70000], [dt.date(2024, 1, 2)], [Decimal("1.5")], [b"\0,"], None),
]


@pytest.fixture(scope="module")
def postgres(module_children):
    install("databases")
    with closing(PostgreSql(module_children)) as server:
        login = {"host": "127.0.0.1", "port": server.port, "user": "owner", "dbname": "postgres"}
        with psycopg.connect(**login, options="-c TimeZone=UTC", autocommit=True) as opened:
            yield opened


@pytest.fixture(scope="module")
def cubit(shop_server):
    with connect(shop_server) as opened:
        yield opened


def sent(connection, expression):
    """Its type, and its bytes in each format."""
    results = [
        connection.pgconn.exec_params(f"SELECT {expression}".encode(), [], result_format=form)
        for form in (0, 1)
    ]
    assert results[0].ntuples == 1, results[0].error_message
    return results[0].ftype(0), *(result.get_value(0, 0) for result in results)


@pytest.mark.parametrize("type_name", LITERALS)
def test_values_and_lists_of_them_have_the_bytes_that_postgresql_sends(cubit, postgres, type_name):
    literals = ["'{}'::{}".format(text.replace("'", "''"), type_name) for text in LITERALS[type_name]]
    for expression in (*literals, f"NULL::{type_name}", f"ARRAY[{', '.join(literals)}, NULL]"):
        assert sent(cubit, expression) == sent(postgres, expression), expression


@pytest.mark.parametrize("expression", EQUIVALENTS)
def test_a_type_that_postgresql_lacks_is_sent_as_its_nearest(cubit, postgres, expression):
    assert sent(cubit, expression) == sent(postgres, EQUIVALENTS[expression])


@pytest.mark.parametrize("expression", EXPRESSIONS)
def test_respelled_sql_gives_what_postgresql_gives(cubit, postgres, expression):
    assert sent(cubit, expression) == sent(postgres, expression)


@pytest.mark.parametrize("placeholder", ["%t", "%b"])
def test_parameters_come_back_unchanged(cubit, placeholder):
    for value in VALUES:
        for binary in (False, True):
            assert cubit.execute(f"SELECT {placeholder}", [value], binary=binary).fetchone() == (value,)
    texts = ["a,b", 'c"d\\', "NULL", "it's"]
    for text in texts:
        assert cubit.execute(f"SELECT %s = ANY({placeholder})", [text, texts]).fetchone() == (True,)


def test_parameters_without_types_get_those_of_their_places(shop_server):
    sql = """SELECT count(*) FROM sales
        WHERE dt >= {} AND channel = ANY({}) AND amount > {} AND quantity < {} LIMIT {}"""

    async def ask():
        login = {"user": "ADMIN", "password": PASSWORD, "database": "shop"}
        connection = await asyncpg.connect(host="127.0.0.1", port=shop_server.pg_port, **login)
        statement = await connection.prepare(sql.format("$1", "$2", "$3", "$4", "$5"))
        count = await statement.fetchval(dt.date(2025, 1, 1), ["web", "app"], Decimal("20.5"), 4, 1)
        types = [type_.oid for type_ in statement.get_parameters()]
        await connection.reset()
        await connection.close()
        return types, count

    expected = shop_server.query(sql.format("'2025-01-01'", "['web', 'app']", 20.5, 4, 1))["rows"][0][0]
    assert asyncio.run(ask()) == ([1082, 1009, 1700, 23, 20], expected)
