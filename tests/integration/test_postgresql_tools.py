"""Real drivers, and the SQL of BI tools, on the PostgreSQL port."""

import datetime as dt
import subprocess
from decimal import Decimal
from pathlib import Path

import pytest
import sqlalchemy
from harness import PASSWORD, install
from postgresql_clients import add_user, connect, psql, route_of
from psycopg import errors

SALES = ["dt", "shop_id", "product_id", "channel", "buyer_id", "quantity", "amount"]
RELATIONS = ["products", "sales", "sales_star", "shops"]

# As tools write it for PostgreSQL, and the same in plain words.
GROUPINGS = [
    ("floor(extract(epoch from dt)/604800)*604800", "(dt - DATE '1970-01-01') // 7 * 604800"),
    ("to_char(dt, 'YYYY-\"Q\"Q')", "year(dt) || '-Q' || quarter(dt)"),
    ('CAST(DATE_TRUNC(\'month\', "public"."sales"."dt") AS date)', "make_date(year(dt), month(dt), 1)"),
    ('CAST(TRUNC(EXTRACT(YEAR FROM "sales"."dt")) AS INTEGER)', "year(dt)"),
    ("dt >= TO_TIMESTAMP('2025-01-01 00:00:00.000000', 'YYYY-MM-DD HH24:MI:SS.US')", "year(dt) = 2025"),
    ("dt BETWEEN '2024-01-01T00:00:00Z' AND '2024-12-31T23:59:59.999Z'", "year(dt) = 2024"),
    ("dt::timestamp::date < TO_DATE('2025-01-01', 'YYYY-MM-DD')", "year(dt) = 2024"),
    ("channel::text ~* '^W'", "channel = 'web'"),
]


@pytest.fixture(scope="module", autouse=True)
def clients():
    install("postgresql-clients")


@pytest.fixture
def connection(shop_server):
    with connect(shop_server) as opened:
        yield opened


def column_of(connection, sql):
    return [row[0] for row in connection.execute(sql)]


@pytest.mark.parametrize(("written", "plain"), GROUPINGS)
def test_the_sql_of_tools_is_answered_by_the_cube(shop_server, connection, written, plain):
    sql = f'SELECT {written}, SUM("public"."sales"."amount") FROM "public"."sales" GROUP BY 1 ORDER BY 1'
    raw_rows = f"SELECT {plain}, sum(amount) FROM (FROM sales LIMIT 1000000) GROUP BY 1 ORDER BY 1"
    assert (route_of(connection, sql), route_of(connection, raw_rows)) == ("cube", "source")
    assert connection.execute(sql).fetchall() == connection.execute(raw_rows).fetchall()


def test_parameters_leave_a_query_to_the_cube(connection):
    sql = """SELECT sum(amount) FROM shop.public.sales_star
        WHERE dt >= %s - %s AND city LIKE %s AND channel = ANY(%s)"""
    values = [dt.date(2025, 1, 8), dt.timedelta(days=7), "B%", ["web", "app"]]
    plain = (
        "SELECT sum(amount) FROM sales_star WHERE year(dt) = 2025 AND city = 'Berlin' AND channel <> 'shop'"
    )
    assert route_of(connection, sql, values) == "cube"
    assert connection.execute(sql, values, prepare=True).fetchall() == connection.execute(plain).fetchall()


def test_psql_describes_the_project(shop_server):
    assert "\nshop|ADMIN|UTF8|" in psql(shop_server, r"\l")
    assert "\npublic|ADMIN\n(1 row)" in psql(shop_server, r"\dn")
    assert "public|sales|table|ADMIN\npublic|shops|table|ADMIN\n(3 rows)" in psql(shop_server, r"\dt")
    assert "public|sales_star|view|ADMIN" in psql(shop_server, r"\d")
    assert "\ndt|date|||\n" in psql(shop_server, r"\d sales")
    assert "\namount|numeric(10,2)|||" in psql(shop_server, r"\d+ public.sales*")
    assert "\nADMIN|" in psql(shop_server, r"\du", r"\df", r"\dt+", r"\dv", r"\di", r"\l+", r"\dn+")
    assert psql(shop_server, "SELECT version()").startswith("version\nPostgreSQL 15")


def test_sqlalchemy_reflects_tables(shop_server):
    engine = sqlalchemy.create_engine(
        f"postgresql+psycopg2://ADMIN:{PASSWORD}@127.0.0.1:{shop_server.pg_port}/shop"
    )
    inspector = sqlalchemy.inspect(engine)
    assert inspector.get_schema_names() == ["information_schema", "public"]
    assert sorted(inspector.get_table_names("public") + inspector.get_view_names("public")) == RELATIONS
    sales = sqlalchemy.Table("sales", sqlalchemy.MetaData(), schema="public", autoload_with=engine)
    assert [column.name for column in sales.columns] == SALES
    assert str(sales.c.amount.type) == "NUMERIC(10, 2)"
    with engine.connect() as opened:
        assert (
            opened.scalar(sqlalchemy.select(sqlalchemy.func.count()).where(sales.c.dt >= dt.date(2024, 1, 1)))
            == 20000
        )
    engine.dispose()


def test_the_jdbc_driver_browses_and_queries_from_another_time_zone(shop_server, connection):
    java = "java -Xmx128m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=Asia/Tokyo"
    java += " -cp /usr/share/java/postgresql.jar"
    url = f"jdbc:postgresql://127.0.0.1:{shop_server.pg_port}/shop"
    done = subprocess.run(
        [*java.split(), Path(__file__).parent / "JdbcClient.java", url, "ADMIN", PASSWORD],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    seen = dict(line.split("=", 1) for line in done.stdout.splitlines())
    total, day = connection.execute(
        "SELECT sum(amount), max(dt) FROM sales WHERE dt BETWEEN '2024-03-01' AND '2024-03-31' "
        "AND channel = 'web' AND quantity > 1 AND amount > 10"
    ).fetchone()
    expected = {
        "catalogs": "shop",
        "schemas": "information_schema pg_catalog public",
        "tables": "sales TABLE sales_star VIEW",
        "columns": "amount numeric 10 2",
        "escaped": "sales_star",
        "values": "{1,2} true",
        "streamed": "2499",
        "valid": "true",
        **dict.fromkeys(["keys", "references", "indexes", "functions", "own types"], ""),
        **{f"totals {run}": f"{total} {day}" for run in range(8)},
    }
    assert {name: seen[name] for name in expected} == expected
    assert (
        "always 'UTC'" in seen["warning"] and "timestamptz" in seen["types"] and "ilike" in seen["keywords"]
    )


@pytest.mark.parametrize("options", ["", "UseDeclareFetch=1;Fetch=700", "UseServerSidePrepare=0"])
def test_psqlodbc_browses_and_queries(shop_server, options):
    import pyodbc  # It needs the library that `clients` installs.

    login = f"Server=127.0.0.1;Port={shop_server.pg_port};Database=shop;Uid=ADMIN;Pwd={PASSWORD}"
    connection = pyodbc.connect(f"Driver=PostgreSQL Unicode;{login};{options}")
    cursor = connection.cursor()
    assert [row.table_name for row in cursor.tables()] == RELATIONS
    columns = cursor.columns("sales").fetchall()
    assert [row.column_name for row in columns] == SALES
    assert tuple(columns[-1])[5:9:3] == ("numeric", 2)
    assert cursor.primaryKeys("sales").fetchall() == cursor.statistics("sales").fetchall() == []
    assert cursor.foreignKeys("sales").fetchall() == []
    rows = cursor.execute(
        "SELECT dt, amount FROM sales WHERE dt >= ? AND amount > ?", dt.date(2025, 1, 1), Decimal(5)
    ).fetchall()
    with pytest.raises(pyodbc.ProgrammingError):
        cursor.execute("SELECT * FROM nothing")
    total = cursor.execute(
        "SELECT sum(amount) FROM sales WHERE dt >= {d '2025-01-01'} AND amount > 5"
    ).fetchval()
    assert sum(row.amount for row in rows) == total
    connection.commit()
    connection.close()


def test_the_catalog_has_what_grafana_and_metabase_ask_of_it(connection):
    path = "string_to_array(current_setting('search_path'), ',')"
    on_path = f"""quote_ident(table_schema) IN (
        SELECT CASE WHEN trim(s[i]) = '"$user"' THEN user ELSE trim(s[i]) END
        FROM generate_series(array_lower({path}, 1), array_upper({path}, 1)) AS i, {path} s)"""
    assert (
        column_of(
            connection,
            f"SELECT quote_ident(table_name) FROM information_schema.tables WHERE {on_path} ORDER BY 1",
        )
        == RELATIONS
    )
    assert column_of(connection, "SELECT current_setting('server_version_num')::int/100") == [1500]
    assert column_of(connection, "SELECT extversion FROM pg_extension WHERE extname = 'timescaledb'") == []
    fields = """SELECT FORMAT('%s', c.udt_name), numeric_scale,
          COL_DESCRIPTION(
            CAST(CAST(FORMAT('%I.%I', CAST(table_schema AS TEXT), table_name) AS REGCLASS) AS OID), 1)
        FROM "information_schema"."columns" AS c
        WHERE c.table_schema !~ '^information_schema|catalog_history|pg_'
          AND table_name = 'sales' AND column_name = 'amount'"""
    assert connection.execute(fields).fetchall() == [("numeric", 2, None)]
    readable = """SELECT tablename FROM (SELECT schemaname, tablename FROM pg_catalog.pg_tables
          UNION SELECT schemaname, viewname FROM pg_views
          UNION SELECT schemaname, matviewname FROM pg_matviews) t
        WHERE pg_catalog.has_schema_privilege(current_user, schemaname, 'usage')
          AND has_any_column_privilege(current_user, tablename, 'select')
          AND NOT has_table_privilege(tablename, 'delete')"""
    assert sorted(column_of(connection, readable)) == RELATIONS
    assert (
        column_of(
            connection,
            "SELECT attname FROM pg_attribute WHERE attrelid = 'public.sales'::regclass ORDER BY attnum",
        )
        == SALES
    )


def test_the_catalog_and_the_rows_follow_the_rules_of_an_open_session(shop_server):
    add_user(shop_server, "ann")
    shop_server.home.apply("project: secret\ntables:\n  shops: {path: shops.csv}\n")
    with pytest.raises(errors.OperationalError, match="Give one of these as the database: shop\\."):
        connect(shop_server, user="ann", dbname="secret")
    with connect(shop_server, user="ann") as connection:
        columns = """SELECT column_name FROM information_schema.columns
            WHERE table_name = 'sales' ORDER BY ordinal_position"""
        assert column_of(connection, columns) == SALES
        assert len(connection.execute("SELECT * FROM public.sales LIMIT 1", prepare=True).fetchone()) == len(
            SALES
        )
        rules = "/api/projects/shop/rules/user/ann"
        shop_server.call("PUT", f"{rules}/sales", {"hidden_columns": ["amount"], "rows": "channel = 'web'"})
        shop_server.call("PUT", f"{rules}/products", {"hidden": True})
        assert column_of(connection, columns) == SALES[:-1]
        assert column_of(connection, "SELECT tablename FROM pg_tables ORDER BY 1") == ["sales", "shops"]
        assert column_of(connection, "SELECT datname FROM pg_database") == ["shop"]
        assert column_of(connection, "SELECT DISTINCT channel FROM public.sales") == ["web"]
        with pytest.raises(errors.UndefinedTable):
            connection.execute("SELECT * FROM public.products")
        assert connection.pgconn.prepare(b"", b"SELECT amount FROM sales") is not None
        assert b"amount" in connection.pgconn.describe_prepared(b"").error_message


def test_kylins_tables_are_in_their_schemas(shop_server):
    shop_server.home.apply("""
        project: learn
        dialect: kylin
        tables:
          DEFAULT.SALES: {path: sales.parquet}
          EDW.SALES: {path: shops.csv}
          OTHER.SHOPS: {path: shops.csv}
        """)
    with connect(shop_server, dbname="learn") as connection:
        listed = "SELECT table_schema || '.' || table_name FROM information_schema.tables ORDER BY 1"
        assert column_of(connection, listed) == ["DEFAULT.SALES", "EDW.SALES", "OTHER.SHOPS"]
        sql = 'SELECT to_char(min("SALES".dt), \'YYYY\'), sum(%s) FROM "DEFAULT"."SALES" WHERE dt >= %s'
        assert connection.execute(sql, [1, dt.date(2024, 1, 1)], binary=True).fetchone() == ("2024", 20000)
        assert column_of(connection, 'SELECT count("EDW"."SALES"."city") FROM "EDW"."SALES"') == [400]
        connection.execute('SET search_path = "OTHER"')
        assert connection.execute("SELECT current_schema(), count(*) FROM shops").fetchone() == ("OTHER", 400)
        with pytest.raises(errors.FeatureNotSupported):
            connection.execute('SET search_path = "EDW"')
