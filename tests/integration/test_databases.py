"""Tables of real databases: reading, pushdown, builds, failures, secrets and routes."""

import json
import os
import subprocess
from hashlib import md5
from urllib.parse import quote

import pytest
from database_servers import SECRET, Database
from harness import BUILD, PASSWORD, ROOT, failure, wait_until

SALES = """
CREATE TABLE sales (id INTEGER PRIMARY KEY, dt DATE, shop INTEGER, channel VARCHAR(20),
  amount DECIMAL(10,2), units INTEGER);
INSERT INTO sales VALUES (1, '2024-01-05', 1, 'web', 10.50, 7), (2, '2024-01-06', 2, 'Web', 20.25, -7),
  (3, '2024-02-01', 1, 'web ', 1.00, 2147483647), (4, '2024-03-09', 3, NULL, NULL, 1),
  (5, NULL, 2, 'it''s', 4.00, NULL);
CREATE TABLE shops (id INTEGER, city VARCHAR(20), manager VARCHAR(20));
INSERT INTO shops VALUES (1, 'Oslo', 'Ann'), (2, 'Köln', 'Bo');
"""
PROJECT = """
tables:
  sales: {source: erp}
  shops: {source: erp}
models:
  star:
    fact: sales
    joins: [{table: shops, type: left, condition: sales.shop = shops.id}]
    partition: {column: dt}
cubes:
  totals: {model: star, dimensions: [dt, shops.city], derived: [shops.manager], measures: ["SUM(amount)"]}
"""
BY_CITY = "SELECT city, count(*), sum(amount) FROM star GROUP BY ALL ORDER BY ALL"

pytestmark = pytest.mark.usefixtures("erp_password")


@pytest.fixture(params=["postgresql", "mariadb", "sqlite"])
def database(request, servers):
    return Database(servers[request.param])


def add_sales(home, database, project=PROJECT):
    database.run(SALES)
    home.apply(database.yaml() + project)


def rows(home, sql, route=None, *words):
    result = home.sql(sql, *words)
    assert route in (None, result["route"])
    return result["rows"]


def is_pushed_down(home, sql):
    return "It is pushed down to source erp" in home.run("explain", sql).stdout


def run_unit_tests(program, suite, **env):
    command = [BUILD / "tests" / program, f"--gtest_filter={suite}.*"]
    return subprocess.run(
        command, env=os.environ | env, cwd=ROOT, capture_output=True, text=True, timeout=600
    ).stdout


@pytest.mark.parametrize("client", ["postgresql", "postgresql through ODBC", "mariadb", "sqlite"])
def test_each_shipped_dialect_conforms(home, servers, client):
    database = Database(servers[client.split()[0]])
    url = database.odbc + ";UID=owner" if "ODBC" in client else database.owner_url
    home.apply(f"sources: {{erp: {{url: '{url}'}}}}")
    done = home.run("source", "conform", "erp", "--format", "json", check=False)
    findings = json.loads(done.stdout)
    assert [finding for finding in findings if finding["problem"]] == []
    assert len(findings) > 50
    assert home.run("source", "tables", "erp", "--format", "csv").stdout.count("conformance") == 0


def test_conformance_catches_a_dialect_that_promises_too_much(home, servers):
    database = Database(servers["sqlite"])
    (home.folder / "mine.yaml").write_text("""
extends: sqlite
name: Mine
types: [{match: text, type: VARCHAR, value: "{}"}]
functions: {upper(text) -> text: "upper({0})"}
""")
    home.apply(f"sources: {{erp: {{url: '{database.url}', dialect: mine.yaml}}}}")
    done = home.run("source", "conform", "erp", check=False)
    assert done.returncode == 1
    assert "GROUP BY a_text" in done.stdout
    assert '"upper"(a_text)' in done.stdout


def test_random_queries_and_histories_answer_as_the_raw_rows_do(database):
    output = run_unit_tests(
        "answers_test", "DatabaseDifferentialTest", CUBIT_TEST_DATABASE=database.owner_url
    )
    assert "[  PASSED  ] 2 tests" in output, output


def test_mariadbs_driver_is_not_cancelled_in_a_fetch(servers):
    url = Database(servers["mariadb"]).owner_url
    output = run_unit_tests("source_test", "MariaDbTest", CUBIT_TEST_MARIADB=url)
    assert "[  PASSED  ] 1 test" in output, output


def test_pushdown_keeps_to_cubits_own_sql(home, database):
    add_sales(home, database)
    for sql, expected, pushed in [
        ("SELECT channel, count(*) FROM sales WHERE channel LIKE 'web%' GROUP BY 1 ORDER BY 1",
         [["web", 1], ["web ", 1]], True),
        ("SELECT min(channel), count(DISTINCT channel) FROM sales", [["Web", 4]], True),
        ("SELECT count(*) FROM sales WHERE channel IN ('it''s', '\\''; DROP TABLE sales; --')", [[1]], True),
        ("SELECT sum(units // 2), avg(units) FROM sales WHERE id < 3", [[0, 0]], True),
        ("SELECT city, sum(units) FROM sales JOIN shops ON shop = shops.id GROUP BY 1 ORDER BY 1",
         [["Köln", -7], ["Oslo", 2147483654]], True),
        ("SELECT sum(units / 2) FROM sales WHERE id = 1", [[3.5]], False),
        ("SELECT upper(city), count(*) FROM shops GROUP BY 1 ORDER BY 1", [["KÖLN", 1], ["OSLO", 1]], False),
    ]:  # fmt: skip
        assert (rows(home, sql), is_pushed_down(home, sql)) == (expected, pushed), sql
    assert "Overflow" in failure(home, "sql", "SELECT sum(units * 9223372036854775807) FROM sales")
    assert "--no-pushdown" in failure(home, "sql", "--no-pushdown", "SELECT max(units) FROM sales")


def test_rows_are_fetched_with_the_safe_filters_and_only_the_needed_columns(home, postgresql):
    add_sales(home, postgresql)
    assert rows(home, "SELECT id FROM sales WHERE dt >= '2024-01-06' AND upper(channel) = 'WEB'") == [[2]]
    sent = [line for line in postgresql.server.child.output().splitlines() if '"public"."sales"' in line][-1]
    assert "2024-01-06" in sent
    assert "upper" not in sent
    assert "amount" not in sent


@pytest.mark.parametrize("form", ["url", "odbc"])
def test_awkward_names_and_long_values_arrive_whole(home, database, form):
    text = "ä😀'{?}\r\n" * 30_000
    long, mark = ("LONGTEXT", "`") if database.server.kind == "mariadb" else ("TEXT", '"')
    table, column = (f"{mark}{name}{mark}" for name in ("Größe {0}", f"a{mark}{mark}'?€"))
    literal = text.replace("'", "''").replace("\r", "\\r" if mark == "`" else "\r")
    database.run(
        f"CREATE TABLE {table} ({column} {long}, moment {'DATETIME(6)' if mark == '`' else 'TIMESTAMP'});"
    )
    database.run(f"INSERT INTO {table} VALUES ('{literal}', '2024-03-31 02:30:00.000001')")
    home.apply(database.yaml(getattr(database, form)) + "tables: {t: {source: erp, name: 'größe {0}'}}")
    assert rows(home, "SELECT * FROM t") == [[text, "2024-03-31 02:30:00.000001"]]


@pytest.mark.parametrize(("kind", "letter"), [("LONGBLOB", "a"), ("LONGTEXT CHARACTER SET latin1", "é")])
def test_mariadbs_values_near_its_packet_size_are_neither_null_nor_left_out_of_checksums(
    home, servers, kind, letter
):
    database = Database(servers["mariadb"])
    database.run(f"""CREATE TABLE t (v {kind}); INSERT INTO t VALUES (''), (NULL), (REPEAT('x', 1024)),
        (REPEAT('x', 1025)), (REPEAT(CONVERT('{letter}' USING latin1), 9000000))""")
    cube = "models: {m: {fact: t}}\ncubes: {c: {model: m, dimensions: ['md5(v)']}}"
    home.apply(database.yaml() + "tables: {t: {source: erp}}\n" + cube)
    for long in (letter, "b"):
        home.run("build", "c")
        expected = [md5(text.encode()).hexdigest() for text in ("", "x" * 1024, "x" * 1025, long * 9000000)]
        found = home.sql("SELECT DISTINCT md5(v) FROM t", "--no-pushdown")["rows"]
        assert {row[0] for row in found} == {None, *expected}
        database.run("UPDATE t SET v = REPEAT('b', 9000000) WHERE LENGTH(v) > 2000")


@pytest.mark.parametrize("form", ["url", "odbc"])
def test_postgresqls_own_values_arrive_or_are_refused_by_column(home, postgresql, form):
    postgresql.run("""
        CREATE TABLE t (wide NUMERIC(38,10), open NUMERIC, x FLOAT8, r REAL, d DATE,
          moment TIMESTAMPTZ, j JSONB);
        INSERT INTO t VALUES (-1234567890123456789012345678.0123456789, 0.125, 'NaN', 0.1, 'infinity',
          '2024-01-01 09:00+09', '[1]')""")
    home.apply(postgresql.yaml(getattr(postgresql, form)) + "tables: {t: {source: erp}}")
    assert rows(home, "SELECT COLUMNS(*)::VARCHAR FROM t") == [
        [
            "-1234567890123456789012345678.0123456789",
            "0.125",
            "nan",
            "0.1",
            "infinity",
            "2024-01-01 00:00:00+00",
            "[1]",
        ]
    ]
    postgresql.run("INSERT INTO t (wide, open) VALUES ('NaN', 0.0001)")
    for column in ("wide", "open"):
        assert f"Column '{column}' of public.t" in failure(
            home, "sql", f"SELECT count(*) FROM t WHERE {column} < 1"
        )


def test_mariadbs_zero_dates_are_null_and_its_timestamps_utc(home, servers):
    database = Database(servers["mariadb"])
    database.run("""SET sql_mode = '';
        CREATE TABLE t (d DATE NOT NULL, moment TIMESTAMP, n BIGINT UNSIGNED, w DECIMAL(38,10));
        INSERT INTO t VALUES ('0000-00-00', '2024-01-01 09:00:00', 18446744073709551615,
          1234567890123456789012345678.0123456789), ('2024-05-00', 0, 0, 0), ('2024-05-01', 0, 0, 0)""")
    home.apply(database.yaml() + "tables: {t: {source: erp}}")
    sql = "SELECT count(d), count(*) FILTER (d < '2025-01-01'), max(moment), max(n), max(w)::VARCHAR FROM t"
    expected = [[1, 1, "2024-01-01 00:00:00", 2**64 - 1, "1234567890123456789012345678.0123456789"]]
    assert is_pushed_down(home, sql)
    assert rows(home, sql) == rows(home, sql, None, "--no-cube") == expected


def test_a_value_that_sqlite_lets_into_the_wrong_column_is_never_counted(home, servers):
    database = Database(servers["sqlite"])
    database.run(
        "CREATE TABLE t (n INTEGER, s TEXT); INSERT INTO t VALUES (1, 'a' || char(0) || 'b'), ('many', 'a')"
    )
    home.apply(database.yaml() + "tables: {t: {source: erp}}")
    for sql in (
        "SELECT sum(n) FROM t",
        "SELECT s FROM t WHERE n < 5",
        "SELECT count(*) FROM t JOIN t u USING (n)",
    ):
        assert "'many'" in failure(home, "sql", sql)
    assert rows(home, "SELECT max(length(s)) FROM t") == [[3]]
    home.apply("tables: {t: {source: erp, columns: {n: VARCHAR}}}")
    assert rows(home, "SELECT max(n) FROM t") == [["many"]]


def test_a_build_redoes_only_what_differs_and_queries_wait_for_it(home, database):
    add_sales(home, database)
    home.run("build", "totals")
    before = [["Köln", 2, 24.25], ["Oslo", 2, 11.5], [None, 1, None]]
    assert rows(home, BY_CITY, "cube") == before
    database.run("UPDATE sales SET channel = 'unused'")
    assert "nothing to do" in home.run("build", "totals").stdout

    database.run("UPDATE sales SET amount = -amount WHERE id = 3; DELETE FROM sales WHERE id = 4")
    assert rows(home, BY_CITY, "cube") == before
    home.run("build", "totals", "--to", "2024-02-01")
    after = [["Köln", 2, 24.25], ["Oslo", 2, 9.5]]
    assert rows(home, BY_CITY, "mixed") == after
    segments = json.loads(home.run("segments", "totals", "--format", "json").stdout)
    assert [bool(segment["stale"]) for segment in segments] == [False, True, True]
    assert "sales[2024-03-09] was removed" in failure(home, "build", "totals")
    assert "was removed" in home.sql(BY_CITY)["warnings"][0]
    home.run("build", "totals", "--force")
    assert rows(home, BY_CITY, "cube") == after

    database.run("UPDATE shops SET city = 'Bergen' WHERE id = 1")
    home.run("build", "totals")
    assert rows(home, BY_CITY, "cube") == [["Bergen", 2, 9.5], ["Köln", 2, 24.25]]
    home.run("verify", "totals")


@pytest.mark.parametrize("partition", ["    partition: {column: dt}\n", ""])
def test_a_table_that_was_emptied_takes_force_and_its_rows_can_be_put_back(home, servers, partition):
    database = Database(servers["sqlite"])
    add_sales(home, database, PROJECT.replace("    partition: {column: dt}\n", partition))
    home.run("build", "totals")
    database.run("UPDATE sales SET dt = '2024-01-05' WHERE dt IS NULL")
    home.run("build", "totals")
    database.run("CREATE TABLE kept AS SELECT * FROM sales; DELETE FROM sales")
    assert "Put the rows back" in failure(home, "build", "totals")
    database.run("INSERT INTO sales SELECT * FROM kept")
    assert "nothing to do" in home.run("build", "totals").stdout
    assert rows(home, "SELECT count(*) FROM sales", "cube") == [[5]]


def test_raw_rows_never_miss_what_was_purged_from_a_frozen_range(home, database):
    other = "  by_shop: {model: star, dimensions: [shop], measures: [MAX(sales.id)]}\n"
    add_sales(home, database, PROJECT.replace("derived:", "freeze_after: 30d, derived:") + other)
    home.run("build", "totals")
    home.run("build", "by_shop", "--from", "2024-03-01")
    assert rows(home, "SELECT count(units) FROM sales") == [[4]]
    database.run("DELETE FROM sales WHERE id = 1")
    for sql in (
        "SELECT count(units) FROM sales",
        "SELECT id FROM sales",
        "SELECT max(id) FROM sales",
        "SELECT count(units) FROM sales WHERE dt < '2024-02-01'",
    ):
        assert "only in frozen segments" in failure(home, "sql", sql)
    assert rows(home, "SELECT count(units) FROM sales WHERE dt >= '2024-02-01'") == [[2]]
    assert rows(home, "SELECT count(*) FROM sales", "cube") == [[5]]


def test_cubes_answer_while_their_database_is_down(home, database):
    (home.folder / "names.csv").write_text("city,land\nOslo,NO\n")
    add_sales(home, database, PROJECT.replace("tables:", "tables:\n  names: {path: names.csv}"))
    home.run("build", "totals")
    database.run("INSERT INTO sales (id, dt) VALUES (6, '2024-06-01')")
    database.server.stop()
    try:
        assert "Source 'erp'" in failure(home, "build", "totals")
        assert rows(home, "SELECT manager, count(*) FROM star GROUP BY 1 ORDER BY 1", "cube") == [
            ["Ann", 2],
            ["Bo", 2],
            [None, 1],
        ]
        assert rows(home, "SELECT land, count(*) FROM star JOIN names USING (city) GROUP BY 1", "cube") == [
            ["NO", 2]
        ]
        assert "Source 'erp'" in failure(home, "sql", "SELECT max(units) FROM sales")
    finally:
        database.server.start()
    home.run("build", "totals")
    assert rows(home, "SELECT count(*) FROM sales", "cube") == [[6]]


def test_files_and_databases_mix_in_one_model(home, postgresql):
    (home.folder / "facts").mkdir()
    (home.folder / "facts/1.csv").write_text("dt,shop,amount\n2024-01-01,1,5\n")
    add_sales(home, postgresql, PROJECT.replace("sales: {source: erp}", "sales: {path: facts/}"))
    home.run("build", "totals")
    (home.folder / "facts/2.csv").write_text("dt,shop,amount\n2024-01-02,2,6\n")
    assert rows(home, BY_CITY, "mixed") == [["Köln", 1, 6], ["Oslo", 1, 5]]
    postgresql.server.stop()
    try:
        answer = home.sql(BY_CITY)
        assert answer["rows"] == [["Oslo", 1, 5]]
        assert "cannot be reached" in answer["warnings"][0]
    finally:
        postgresql.server.start()


@pytest.mark.parametrize("form", ["url", "odbc"])
def test_a_dropped_connection_fails_the_job_and_a_retry_is_right(home, postgresql, form):
    # The check, which sums, passes. The build's own read then loses its connection after many rows.
    postgresql.run("""
        CREATE TABLE armed AS SELECT true AS armed;
        CREATE VIEW t AS SELECT i AS n FROM generate_series(1, 50000) i WHERE CASE
          WHEN i = 40000 AND (SELECT armed FROM armed) AND current_query() NOT LIKE '%SUM(%' AND NOT EXISTS (
            SELECT FROM pg_cursors WHERE statement LIKE '%SUM(%')
          THEN pg_terminate_backend(pg_backend_pid()) ELSE true END""")
    cube = "models: {m: {fact: t}}\ncubes: {c: {model: m, dimensions: [n % 2], measures: [SUM(n)]}}"
    home.apply(postgresql.yaml(getattr(postgresql, form)) + "tables: {t: {source: erp}}\n" + cube)
    assert "Source 'erp'" in failure(home, "build", "c")
    (job,) = json.loads(home.run("job", "list", "--format", "json").stdout)
    assert job["status"] == "ERROR"
    postgresql.run("UPDATE armed SET armed = false")
    home.run("job", "retry", job["id"])
    assert rows(home, "SELECT count(*), sum(n) FROM t", "cube") == [[50_000, 50_000 * 50_001 // 2]]


def test_connections_that_share_a_read_share_one_snapshot(home, postgresql, children):
    postgresql.run(
        "CREATE TABLE t AS SELECT i AS id, 0 AS n FROM generate_series(1, 150000) i; CREATE INDEX ON t (id)"
    )
    home.apply(postgresql.yaml() + "tables: {t: {source: erp}, u: {source: erp, name: t, split_by: id}}")
    (home.folder / "transfer.sql").write_text("UPDATE t SET n = n + sign(id - 2) WHERE id IN (1, 150000)")
    address = postgresql.owner_url.removeprefix("jdbc:")
    children.start(
        [
            postgresql.server.programs / "pgbench",
            "-n",
            "-R",
            500,
            "-T",
            60,
            "-f",
            home.folder / "transfer.sql",
            address,
        ]
    )
    wait_until(lambda: postgresql.run("SELECT n < 0 FROM t WHERE id = 1") == "t", "the first transfer")
    for table in "tutu":
        assert rows(home, f"SELECT count(*), sum(n) FROM {table}", None, "--no-cube") == [[150_000, 0]]
    pushed_and_fetched = "SELECT -min(n) FROM t UNION ALL SELECT n FROM u WHERE id = 150000"
    assert is_pushed_down(home, pushed_and_fetched)
    taken, given = rows(home, pushed_and_fetched)
    assert taken == given
    if len(os.sched_getaffinity(0)) > 1:
        assert "WHERE NOT (ctid <" in postgresql.server.child.output()
        assert 'WHERE NOT ("id" <' in postgresql.server.child.output()


@pytest.mark.parametrize("key", [", PRIMARY KEY (a, b)", ""])
def test_a_driver_that_does_not_stream_is_read_in_pages(home, servers, key):
    database = Database(servers["mariadb"])
    database.run(
        f"CREATE TABLE t (a INT, b BIGINT UNSIGNED{key}) "
        "SELECT CAST(seq AS SIGNED) % 7 - 3 AS a, seq AS b FROM seq_1_to_5000"
    )
    (home.folder / "small.yaml").write_text("extends: mysql\npaging: {rows: 100}")
    home.apply(database.yaml(more=", dialect: small.yaml") + "tables: {t: {source: erp}}")
    assert rows(home, "SELECT count(*), count(DISTINCT b) FROM t WHERE b > 10", None, "--no-cube") == [
        [4990, 4990]
    ]


def test_a_changed_schema_is_reported_by_column_and_synchronized(home, postgresql):
    add_sales(home, postgresql)
    home.run("build", "totals")
    postgresql.run(
        "ALTER TABLE sales DROP channel, ALTER units TYPE TEXT, ADD note TEXT; "
        "CREATE SCHEMA stock; CREATE TABLE stock.items (n INT)"
    )
    message = failure(home, "build", "totals")
    assert "column 'channel' is gone; column 'units' was INTEGER and is now VARCHAR" in message
    assert rows(home, "SELECT count(*) FROM sales", "cube") == [[5]]
    assert "add column note VARCHAR" in home.run("source", "sync", "erp").stdout
    assert "Create table items" in home.run("source", "sync", "erp", "stock.*").stdout
    assert "public.sales" in failure(home, "source", "sync", "erp", "public.sale")
    assert home.run("source", "tables", "erp", "STOCK", "--format", "csv").stdout.split()[1:] == [
        "stock,items,table,items"
    ]
    home.run("build", "totals")


@pytest.mark.parametrize("kind", ["postgresql", "mariadb"])
def test_no_secret_is_shown_or_stored(home, servers, kind):
    database = Database(servers[kind])
    database.run(SALES)
    (home.folder / "secret").write_text(SECRET + "\n")
    address = database.url.split("?")[0]
    home.apply(f"""
sources:
  a: {{url: '{address.replace("//", f"//reader:{quote(SECRET)}@")}'}}
  b: {{url: '{address}?user=reader&password={quote(SECRET)}'}}
  c: {{url: '{database.odbc};UID=reader;PWD={{{SECRET.replace("}", "}}")}}}'}}
  d: {{url: '{address}', user: reader, password: '${{file:secret}}'}}
  e: {{url: '{address}', user: reader, password: 'wrong {SECRET}'}}
tables:
  a: {{source: a, name: sales}}
  b: {{source: b, name: sales}}
  c: {{source: c, name: sales}}
  d: {{source: d, name: sales}}
""")
    assert rows(home, "SELECT count(*) FROM a, b, c, d") == [[625]]
    home.run("backup", "copy")
    shown = [
        home.run("export").stdout,
        home.run("source", "list").stdout,
        failure(home, "source", "test", "e"),
    ]
    stored = [path.read_text(errors="replace") for path in home.folder.glob("*/metastore.db*")]
    assert [text for text in shown + stored if "p@ss" in text or "p%40ss" in text] == []

    (home.path / "secret.key").unlink()
    assert "secret.key" in failure(home, "source", "test", "a")
    home.apply("views: {one: SELECT 1}")
    (home.folder / "copy/secret.key").rename(home.path / "secret.key")
    home.run("source", "test", "a")


def test_a_cube_whose_database_no_build_checks_is_reported_as_stale(home, servers, webhook):
    add_sales(home, Database(servers["sqlite"]))
    home.run("build", "totals")
    home.serve(configuration={"webhook": {"url": webhook.url, "stale_after": "300ms"}})
    assert "has not checked its database" in webhook.wait_for("cube_stale")["text"]


def test_routes_browse_test_and_load(home, postgresql):
    postgresql.run(SALES)
    home.apply("project: shop\n" + postgresql.yaml())
    server = home.serve()
    erp = "/api/projects/shop/sources/erp"
    assert server.call("GET", "/api/projects/shop/sources")[0]["settings"]["password"] == "${ERP_PASSWORD}"
    assert server.call("POST", erp + "/test")["connected_to"].startswith("PostgreSQL")
    refused = server.request(
        "POST", erp + "/test", json={"settings": {"url": postgresql.url, "user": "reader", "password": "no"}}
    )
    assert "authentication failed" in refused.json()["message"]
    assert (
        server.call("GET", erp + "/schemas")
        == server.call("GET", "/kylin/api/tables/hive?project=shop")
        == ["public"]
    )
    assert server.call("GET", "/kylin/api/tables/hive/PUBLIC?project=shop") == ["sales", "shops"]
    assert server.call("GET", erp + "/schemas/public/tables/shops")[1] == {"name": "city", "type": "VARCHAR"}
    assert server.call("POST", erp + "/sync", {"tables": ["sales"]})["tables"] == ["sales"]
    loaded = server.call("POST", "/kylin/api/tables/PUBLIC.SHOPS,PUBLIC.GONE/shop", {"calculate": False})
    assert loaded == {"result.loaded": ["PUBLIC.SHOPS"], "result.unloaded": ["PUBLIC.GONE"]}
    assert [table["loaded_as"] for table in server.call("GET", erp + "/schemas/public/tables")] == [
        "sales",
        "PUBLIC.SHOPS",
    ]

    assert server.query("SELECT count(*) FROM sales")["rows"] == [[5]]
    postgresql.run("DELETE FROM sales WHERE id = 1")
    assert server.query("SELECT count(*) FROM sales")["rows"] == [[4]], "a live answer was cached"


def test_what_is_pushed_down_obeys_row_rules_and_does_not_show_them(home, postgresql):
    add_sales(home, postgresql, "project: shop\n" + PROJECT)
    home.run("user", "add", "ann", input=PASSWORD + "\n")
    home.run("role", "grant", "ann", "query")
    home.run("rule", "set", "ann", "sales", "--rows", "shop = 2")
    server, ann, sql = home.serve(), ("ann", PASSWORD), "SELECT min(units), count(*) FROM sales"
    assert server.query(sql, auth=ann)["rows"] == [[-7, 2]]
    plan = json.dumps(server.call("POST", "/api/explain", {"sql": sql}, auth=ann))
    assert "SELECT MIN" not in plan
    assert "MIN(q.v0)" in postgresql.server.child.output()


def test_kylins_jdbc_tables_are_found_in_the_projects_source(home, postgresql):
    postgresql.run(SALES)
    home.apply("project: shop\n" + postgresql.yaml())
    columns = [{"id": "1", "name": "CHANNEL", "datatype": "varchar(20)"}]
    descriptors = {
        "table/PUBLIC.SALES": {"name": "SALES", "database": "PUBLIC", "source_type": 8, "columns": columns},
        "model_desc/star": {"name": "star", "fact_table": "PUBLIC.SALES"},
        "cube_desc/totals": {
            "name": "totals",
            "model_name": "star",
            "dimensions": [{"name": "CHANNEL", "table": "SALES", "column": "CHANNEL"}],
            "measures": [],
            "rowkey": {"rowkey_columns": [{"column": "SALES.CHANNEL"}]},
        },
    }
    for name, descriptor in descriptors.items():
        path = home.folder / f"kylin/{name}.json"
        path.parent.mkdir(parents=True)
        path.write_text(json.dumps(descriptor))
    home.run("--project", "shop", "apply", "kylin")
    home.run("build", "totals")
    assert rows(home, "SELECT count(DISTINCT channel) FROM public.sales", "cube") == [[4]]
