"""Kylin's own clients, unchanged, on a project that was defined in YAML."""

import json
import os
import subprocess
import sys
from pathlib import Path

import kylinpy
import pytest
from harness import BUILD, PASSWORD, Home, fetch_jar, install

CLIENTS = Path(__file__).parent / "kylin_clients"

# The driver needs JAXB, which Java has lacked since version 11.
JARS = {
    "org.apache.kylin:kylin-jdbc:3.1.3": "264faa8e18ed84c95bb55caf78c1473571c4a07a2277a7bbece28a63f96269c7",
    "javax.xml.bind:jaxb-api:2.3.1": "88b955a0df57880a26a74708bc34f74dcaf8ebf4e78843a28b50eae945732b06",
}


def address(server, project="shop"):
    return f"kylin://ADMIN:{PASSWORD}@127.0.0.1:{server.port}/{project}"


def raw_rows(server, sql):
    return server.home.sql(sql, "--no-cube")["rows"]


@pytest.fixture
def jdbc_driver():
    """Its class path."""
    install("jdbc")
    return ":".join(str(fetch_jar(artifact, checksum)) for artifact, checksum in JARS.items())


def python_with(client):
    """That of an environment of its own, as the clients need versions that clash."""
    folder = BUILD / "venv" / client
    uv = [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, folder], check=True)
    subprocess.run(
        [*uv, "pip", "sync", "--python", folder, CLIENTS / f"{client}-requirements.txt"], check=True
    )
    return folder / "bin/python"


def test_the_jdbc_driver_lists_tables_and_binds_parameters(shop_server, jdbc_driver):
    java = "java -Xmx256m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Duser.timezone=UTC -Dfile.encoding=UTF-8"
    url = f"jdbc:kylin://127.0.0.1:{shop_server.port}/shop"
    command = [*java.split(), "-cp", jdbc_driver, CLIENTS / "KylinJdbc.java", url, "ADMIN", PASSWORD]
    lines = subprocess.check_output(command, encoding="utf-8").splitlines()
    totals = raw_rows(
        shop_server,
        "SELECT dt, SUM(amount), COUNT(*) FROM sales WHERE dt >= '2025-06-01' AND channel = 'web' "
        "GROUP BY dt HAVING SUM(amount) > 10.5 ORDER BY dt LIMIT 3",
    )
    assert len(totals) == 3
    assert set(lines) >= {
        "schema|DEFAULT",
        "table|sales|TABLE",
        "table|sales_star|VIEW",
        "column|dt|91|DATE",
        "column|amount|3|DECIMAL(10, 2)",
        "types|true|1.5|Infinity|2024-01-31 08:05:00.123|null|Zoë",
        "refused",
        *(f"total|{day}|{revenue:.2f}|{count}" for day, revenue, count in totals),
    }
    assert any(line.startswith("error|") and "amount" in line for line in lines)


@pytest.mark.parametrize("options", ["", "?is_pushdown=1"])
def test_sqlalchemy_reflects_and_queries_what_is_listed(shop_server, options):
    command = [python_with("sqlalchemy"), CLIENTS / "sqlalchemy_shop.py", address(shop_server) + options]
    found = json.loads(subprocess.check_output(command))
    assert found["schemas"] == ["DEFAULT"]
    assert {"products", "sales", "shops"} <= set(found["tables"])
    assert (found["types"]["dt"], found["types"]["quantity"]) == ("DATE", "INTEGER")
    assert [found["first"]] == raw_rows(
        shop_server, "SELECT dt, SUM(amount) FROM sales GROUP BY 1 ORDER BY 1 LIMIT 1"
    )


def test_kylinpy_writes_sql_from_a_descriptor_that_the_cube_answers(shop_server):
    kylin = kylinpy.create_kylin(address(shop_server))
    assert kylin.service.get_authentication()["username"] == "ADMIN"
    assert [project["name"] for project in kylin.projects()] == ["shop"]
    assert kylin.list_datasources() == ["sales_cube"]
    assert {job.status for job in kylin.list_job()} == {"FINISHED"}
    cube = kylin.get_datasource("sales_cube")
    assert {segment["status"] for segment in cube.list_segment()} == {"READY"}
    assert [(one.name, one.datatype) for one in cube.dimensions][:3] == [
        ("sales.dt", "DATE"),
        ("sales.channel", "VARCHAR(256)"),
        ("shops.country", "VARCHAR(256)"),
    ]
    columns = [cube.dimensions[2].name] + [measure.expression for measure in cube.measures]
    answer = kylin.query(f"SELECT {', '.join(columns)} FROM {cube.from_clause} GROUP BY 1")
    assert (answer["cube"], answer["pushDown"]) == ("CUBE[name=sales_cube]", False)
    assert sum(int(row[1]) for row in answer["results"]) == 20000
    with pytest.raises(kylinpy.exceptions.KylinQueryError, match="amount"):
        kylin.query("SELECT amout FROM sales")


def test_airflows_operator_builds_merges_and_reports_a_refusal(home):
    server = home.add_shop(build=False).serve()

    def days(command, first, end):
        start = 1735689600000  # 2025-01-01
        return {
            "command": command,
            "start_time": start + first * 86400000,
            "end_time": start + end * 86400000,
        }

    tasks = [
        days("build", 0, 1),
        days("build", 1, 2),
        days("build", 2, 3),
        days("merge", 0, 2),
        days("refresh", 0, 2),
        {"command": "delete", "segment_name": "20250103000000_20250104000000"},
        *({"command": command} for command in ("disable", "enable", "enable", "clone")),
        {"command": "fullbuild", "cube": "sales_cube_clone"},
        {"command": "drop", "cube": "sales_cube_clone"},
    ]
    settings = {"AIRFLOW_HOME": str(home.folder), "AIRFLOW_CONN_KYLIN_DEFAULT": address(server), "TZ": "UTC"}
    argument = json.dumps([{"cube": "sales_cube"} | task for task in tasks])
    output = subprocess.check_output(
        [python_with("airflow"), CLIENTS / "airflow_tasks.py", argument], env=os.environ | settings
    )
    results = json.loads(output.splitlines()[-1])
    assert [index for index, result in enumerate(results) if isinstance(result, str)] == [8], results
    assert "READY already" in results[8]
    [cube] = server.call("GET", "/kylin/api/cubes")
    assert cube["status"] == "READY"
    assert [segment["name"] for segment in cube["segments"]] == ["20250101000000_20250103000000"]


# Superset's time grains for Kylin, and what each means.
GRAINS = {
    f"CAST(FLOOR(CAST(dt AS TIMESTAMP) TO {unit}) AS {kind})": f"date_trunc('{unit}', dt)::{kind}"
    for kind, units in [("TIMESTAMP", "SECOND MINUTE HOUR"), ("DATE", "DAY WEEK MONTH QUARTER YEAR")]
    for unit in units.split()
} | {"dt": "dt"}

# Those of its other releases, which need Kylin's dialect.
OTHER_GRAINS = {
    "CAST(TIMESTAMPADD(QUARTER, QUARTER(dt) - 1, FLOOR(CAST(dt AS TIMESTAMP) TO YEAR)) AS DATE)": (
        "date_trunc('quarter', dt)::DATE"
    ),
    "CAST(TIMESTAMPADD(WEEK, WEEK(CAST(dt AS DATE)) - 1, FLOOR(CAST(dt AS TIMESTAMP) TO YEAR)) AS DATE)": (
        "(date_trunc('year', dt) + to_weeks(week(dt)::INTEGER - 1))::DATE"
    ),
    "TIMESTAMPADD(DAY, 1 - DAYOFWEEK(dt), CAST(dt AS DATE))": "date_trunc('week', dt + 1)::DATE - 1",
    "TIMESTAMPADD(DAY, 1 - DAYOFMONTH(dt), CAST(dt AS DATE))": "date_trunc('month', dt)::DATE",
    "TIMESTAMPADD(DAY, 1 - DAYOFYEAR(dt), CAST(dt AS DATE))": "date_trunc('year', dt)::DATE",
}

# A time series, one that is cut to its top series, and a filter's values.
PERIOD = "dt >= CAST('2024-02-10' AS DATE) AND dt < CAST('2025-11-20 08:05:00' AS TIMESTAMP)"
CHARTS = [
    """SELECT {grain} AS "__timestamp", channel AS channel, sum(amount) AS "SUM(amount)", COUNT(*) AS "count"
       FROM {schema}sales WHERE {period} AND channel IN ('web', 'app')
       GROUP BY {grain}, channel ORDER BY "SUM(amount)" DESC LIMIT 10000""",
    """SELECT {grain} AS "__timestamp", country AS country, AVG(quantity * 1.0) AS "mean"
       FROM {schema}sales_star JOIN (
         SELECT country AS country__, sum(amount) AS mme_inner__ FROM {schema}sales_star WHERE {period}
         GROUP BY country ORDER BY mme_inner__ DESC LIMIT 2) AS series_limit ON country = country__
       WHERE {period} GROUP BY {grain}, country LIMIT 10000""",
    "SELECT DISTINCT {grain} AS column_values FROM {schema}sales LIMIT 10000",
]


@pytest.mark.parametrize("dialect", ["duckdb", "kylin"])
def test_the_cube_answers_the_sql_that_superset_writes(shop_server, tmp_path, children, dialect):
    server = shop_server
    if dialect == "kylin":
        home = Home(tmp_path, children).add_shop(build=False)
        home.apply("{project: shop, dialect: kylin}")
        home.run("build", "sales_cube")
        server = home.serve()
    kylin = kylinpy.create_kylin(address(server))
    assert kylin.query("SELECT 1")["results"] == [["1"]]
    for grain, meaning in (GRAINS | OTHER_GRAINS if dialect == "kylin" else GRAINS).items():
        for chart in CHARTS:
            sql = chart.format(grain=grain, schema='"DEFAULT".', period=PERIOD)
            answer = kylin.query(sql)
            assert (answer["cube"], answer["pushDown"]) == ("CUBE[name=sales_cube]", False), sql
            plain = chart.format(grain=meaning, schema="", period=PERIOD)
            raw = shop_server.query(plain, use_cubes=False)
            assert raw["route"] == "source"
            assert answer["results"]
            assert comparable(answer["results"]) == comparable(raw["rows"]), sql


def comparable(rows):
    def cell(value):
        try:
            return f"{float(value):.9g}"
        except ValueError:
            return value.replace("T", " ")

    return sorted([cell(value) for value in row] for row in rows)
