"""Tables that Spark writes through a real Hive Metastore, and builds on Spark. The tests run in order."""

import json
import os
import shutil
import signal
import sys
from pathlib import Path

import pyspark
import pytest
from harness import BUILD, ROOT, Home, free_port, install, wait_until
from pyspark.sql import SparkSession

JVM = "-Xmx700m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
BY_CITY = (
    "SELECT city, CAST(sum(amount) AS DOUBLE), count(*) FROM sales LEFT JOIN shops ON shop = id "
    "GROUP BY city ORDER BY city NULLS LAST"
)
KYLIN_SAMPLE = ROOT / "../shared/kylin/sample"


class Hive:
    def __init__(self, folder, children):
        install("jdbc")
        self.folder = folder
        self.port = free_port()
        jars = Path(pyspark.__file__).parent / "jars/*"
        program = [Path(__file__).with_name("HiveMetastore.java"), self.port, folder / "warehouse"]
        self.server = children.start(["java", *JVM.split(), "-cp", jars, *program], cwd=folder)
        os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
        settings = {
            "spark.hadoop.hive.metastore.uris": f"thrift://127.0.0.1:{self.port}",
            "spark.hadoop.hive.metastore.connect.retries": "120",
            "spark.hadoop.hive.exec.dynamic.partition.mode": "nonstrict",
            "spark.hadoop.hive.exec.scratchdir": str(folder / "scratch"),
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "1",
            "spark.sql.session.timeZone": "UTC",
            "spark.driver.extraJavaOptions": JVM.removeprefix("-Xmx700m"),
            "spark.ui.enabled": "false",
        }
        self.spark = (
            SparkSession.builder.master("local[1]").config(map=settings).enableHiveSupport().getOrCreate()
        )
        self.home = Home(folder, children)
        self.source = f'sources: {{lake: {{hive: "thrift://127.0.0.1:{self.port}"}}}}\n'

    def run(self, script):
        """The rows of the last statement."""
        return [[list(row) for row in self.spark.sql(part).collect()] for part in script.split(";")][-1]

    def check(self, route):
        answer = self.home.sql(BY_CITY)
        assert (answer["route"], answer["rows"]) == (route, self.run(BY_CITY))


@pytest.fixture(scope="module")
def hive(tmp_path_factory, module_children):
    hive = Hive(tmp_path_factory.mktemp("hive"), module_children)
    hive.run("""
        CREATE DATABASE retail; USE retail;
        CREATE TABLE sales (shop INT, amount DECIMAL(9,2), sold TIMESTAMP, tags ARRAY<STRING>)
          PARTITIONED BY (dt DATE) STORED AS PARQUET;
        INSERT INTO sales VALUES (1, 1.25, TIMESTAMP '2024-01-01 10:00:00', array('a'), DATE '2024-01-01'),
          (2, 2.5, NULL, NULL, DATE '2024-01-02'), (3, 4, NULL, NULL, DATE '2024-01-02'),
          (1, 8, NULL, NULL, NULL);
        CREATE TABLE shops (id INT, city STRING) STORED AS TEXTFILE;
        INSERT INTO shops VALUES (1, '"Oslo, Ø'), (2, ''), (3, NULL);
        CREATE TABLE packed (id INT) STORED AS ORC;
        CREATE VIEW recent AS SELECT 1 AS one""")
    hive.home.apply(f"""project: lake
{hive.source}
tables: {{sales: {{source: lake, name: retail.sales}}, shops: {{source: lake, name: retail.shops}}}}
models:
  star:
    fact: sales
    joins: [{{table: shops, type: left, condition: shop = id}}]
    partition: {{column: dt}}
cubes: {{c: {{model: star, dimensions: [dt, city], measures: [SUM(amount)]}}}}""")
    yield hive
    hive.spark.stop()


def test_databases_and_tables_are_listed_with_their_types(hive):
    assert "retail" in hive.home.run("source", "schemas", "lake").stdout
    listed = hive.home.run("source", "tables", "lake", "retail", "--format", "csv").stdout
    assert [line.split(",")[1] for line in listed.splitlines()[1:]] == ["packed", "recent", "sales", "shops"]
    answer = hive.home.sql("SELECT * FROM sales WHERE dt = '2024-01-01'")
    types = ["INTEGER", "DECIMAL(9,2)", "TIMESTAMP", "VARCHAR[]", "DATE"]
    assert [column["type"] for column in answer["columns"]] == types
    assert answer["rows"][0][2] == "2024-01-01 10:00:00"


@pytest.mark.parametrize(("table", "cause"), [("packed", "ORC"), ("recent", "a view")])
def test_rows_that_only_spark_can_read_are_refused_by_name(hive, home, table, cause):
    home.apply(hive.source)
    home.run("source", "sync", "lake", f"retail.{table}")
    assert cause in home.run("sql", f"FROM {table}", check=False).stderr
    assert "nope" in home.run("source", "sync", "lake", "retail.nope", check=False).stderr


def test_a_cube_follows_partitions_wherever_they_lie(hive):
    hive.home.run("build", "c")
    hive.check("cube")

    first = hive.folder / "warehouse/retail.db/sales/dt=2024-01-01"
    shutil.copytree(first, first.with_name("dt=2024-03-03"))
    hive.check("cube")

    shutil.copytree(first, hive.folder / "elsewhere")
    hive.run(f"ALTER TABLE sales ADD PARTITION (dt = '2024-02-01') LOCATION '{hive.folder}/elsewhere'")
    hive.check("mixed")
    hive.home.run("build", "c")
    hive.check("cube")
    assert hive.home.sql("SELECT max(dt) FROM sales")["rows"] == [["2024-02-01"]]


def test_partitions_are_read_from_s3(hive, home, store):
    folder = hive.folder / "warehouse/retail.db/sales"
    for file in folder.glob("dt=2024-01-02/part*"):
        store.put(f"hive/{file.relative_to(folder)}", file.read_bytes())
    source = hive.source.replace('"}}', f'", mounts: "file:{folder}=s3://lake/hive"}}}}')
    home.apply(source + "tables: {sales: {source: lake, name: retail.sales}}")
    sql = "SELECT sum(amount) FROM sales WHERE dt < '2024-02-01'"
    assert home.sql(sql)["rows"] == [[6.5]], "a partition without a folder is empty"


def test_an_added_column_is_null_in_older_files_once_the_schema_is_refreshed(hive):
    hive.run("ALTER TABLE shops ADD COLUMNS (size INT); INSERT INTO shops VALUES (4, 'Bern', 7)")
    hive.check("cube")
    hive.home.run("source", "sync", "lake")
    assert hive.home.sql("SELECT count(*), sum(size) FROM shops")["rows"] == [[4, 7]]


@pytest.mark.skipif(not KYLIN_SAMPLE.exists(), reason="Kylin's sample is not beside the repository.")
def test_an_imported_kylin_cube_finds_its_tables_in_the_metastore(hive, home):
    for file in (KYLIN_SAMPLE / "table").iterdir():
        table = json.loads(file.read_text())
        if rows := next((KYLIN_SAMPLE / "data").glob(f"*.{table['name']}.csv"), None):
            columns = ", ".join(f"{column['name']} {column['datatype']}" for column in table["columns"])
            text = "ROW FORMAT DELIMITED FIELDS TERMINATED BY ','"
            hive.run(f"CREATE TABLE default.{table['name']} ({columns}) {text}")
            shutil.copy(rows, hive.folder / "warehouse" / table["name"].lower())
    home.apply("project: learn_kylin\n" + hive.source)
    home.run("apply", KYLIN_SAMPLE, "--source", "lake", "--encoding", "KYLIN_COUNTRY=latin-1", check=False)
    home.run("build", "kylin_sales_cube")
    total = "SELECT count(*), CAST(sum(price) AS DOUBLE) FROM {}"
    answer = home.sql(total.format("kylin_sales"))
    assert (answer["route"], answer["rows"]) == ("cube", hive.run(total.format("default.kylin_sales")))


VISITS = [
    "SELECT dt, city, count(*), sum(amount), max(seen) {} GROUP BY ALL",
    "SELECT dt, city, count(DISTINCT buyer), count(DISTINCT card) {} GROUP BY ALL",
    "SELECT count(DISTINCT buyer), count(DISTINCT card), min(amount) {}",
    "SELECT manager, count(DISTINCT card) {} GROUP BY ALL",
]


class Depot:
    """Cubes over the same rows: `orc` needs Spark for both its tables, and `plain` for neither."""

    def __init__(self, hive, folder):
        self.hive = hive
        self.home = Home(folder, hive.home.children)
        self.tasks = folder / "tasks"
        self.tasks.touch()
        # A local cluster keeps its executors' folders in Spark's home.
        (folder / "spark").mkdir()
        for name in ("bin", "jars", "python"):
            (folder / "spark" / name).symlink_to(Path(pyspark.__file__).with_name(name))
        self.env = {
            "SPARK_HOME": str(folder / "spark"),
            "SPARK_SCALA_VERSION": "2.12",
            "PYSPARK_PYTHON": sys.executable,
            "CUBIT": str(BUILD / "cubit"),
            "TASKS": str(self.tasks),
        }

    def define(self, **settings):
        quick = JVM.removeprefix("-Xmx700m ")
        settings = {
            "task_program": str(Path(__file__).with_name("spark_task")),
            "split_size": "100KB",
            "dictionary_tasks": 2,
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": quick,
            "spark.executor.extraJavaOptions": quick,
            "spark.hadoop.hive.exec.scratchdir": str(self.home.folder / "scratch"),
        } | settings
        design = {"models": {}, "cubes": {}, "tables": {}}
        for name, lookup in (("orc", "open_stores"), ("plain", "stores")):
            design["tables"] |= {
                table: {"source": "lake", "name": f"depot.{table}"} for table in (name, lookup)
            }
            design["models"][f"{name}_star"] = {
                "fact": name,
                "joins": [{"table": lookup, "type": "left", "condition": "store = id"}],
                "partition": {"column": "dt"},
            }
            design["cubes"][name] = {
                "model": f"{name}_star",
                "dimensions": ["dt", "city", "store"],
                "derived": ["manager"],
                "measures": [
                    "SUM(amount)",
                    "MIN(amount)",
                    "MAX(seen)",
                    "COUNT(DISTINCT buyer)",
                    "COUNT(DISTINCT card)",
                ],
                "settings": settings,
            }
        self.home.apply(
            self.hive.source + "".join(f"{key}: {json.dumps(part)}\n" for key, part in design.items())
        )

    def answers(self, tables, *options):
        queries = (query.format(f"FROM {tables} ON store = id") + " ORDER BY ALL" for query in VISITS)
        return [self.home.sql(query, *options)["rows"] for query in queries]

    def leftovers(self):
        return list(self.home.path.glob("spill-*"))


@pytest.fixture(scope="module")
def depot(hive, tmp_path_factory):
    hive.run("""
        CREATE DATABASE depot;
        CREATE TABLE depot.plain STORED AS PARQUET AS SELECT CAST(id % 5 AS INT) AS store, id % 7001 AS buyer,
          'card ' || abs(hash(id)) % 9001 AS card, CAST(id % 1000 / 8 AS DECIMAL(9,3)) AS amount,
          timestamp_seconds(id) AS seen, date_add(DATE '2024-01-01', CAST(nullif(id % 4, 3) AS INT)) AS dt
          FROM range(30000);
        CREATE TABLE depot.orc USING ORC PARTITIONED BY (dt) AS SELECT * FROM depot.plain;
        CREATE TABLE depot.stores STORED AS PARQUET AS
          SELECT * FROM VALUES (0, 'Oslo', 'a'), (1, 'Oslo', 'b'), (2, NULL, 'a') t(id, city, manager);
        CREATE VIEW depot.open_stores AS SELECT * FROM depot.stores WHERE id < 9""")
    return Depot(hive, tmp_path_factory.mktemp("depot"))


def test_spark_builds_what_a_local_build_does_although_an_executor_is_killed(depot):
    depot.define(engine="spark", **{"spark.master": "local-cluster[2,1,1024]"})
    assert "ORC" in depot.home.run("build", "orc", "--engine", "local", check=False).stderr
    depot.home.run("build", "plain", "--engine", "local", "--to", "2024-01-02")
    depot.home.run("build", "orc", env=depot.env | {"ON_AGGREGATE": "kill"})
    depot.home.run("build", "plain", "--engine", "local")

    expected = depot.answers("plain LEFT JOIN stores", "--no-pushdown")
    assert expected == depot.answers("plain LEFT JOIN stores", "--no-cube")
    assert depot.answers("orc LEFT JOIN open_stores", "--no-pushdown") == expected
    tasks = depot.tasks.read_text().splitlines()
    assert len({task.split()[0] for task in tasks}) >= 2, "two executors ran tasks"
    assert len({task.split(" ", 1)[1] for task in tasks}) < len(tasks), "one ran twice"
    assert depot.leftovers() == []
    assert "nothing to do" in depot.home.run("build", "orc", env=depot.env).stdout


def test_a_partition_that_is_not_built_stops_only_the_queries_that_reach_it(depot):
    depot.hive.run("INSERT INTO depot.orc VALUES (1, 1, 'new', 1, NULL, DATE '2024-01-09')")
    assert depot.home.sql("SELECT count(*) FROM orc WHERE dt < '2024-01-09'")["rows"] == [[22500]]
    assert (
        "ORC"
        in depot.home.run("sql", "SELECT count(*) FROM orc WHERE dt <= '2024-01-09'", check=False).stderr
    )


def test_a_change_behind_a_view_is_not_answered_from_old_segments(depot):
    depot.hive.run("INSERT INTO depot.stores VALUES (3, 'Bern', 'c')")
    query = "SELECT city, count(*) FROM orc LEFT JOIN open_stores ON store = id"
    query += " WHERE dt < '2024-01-09' GROUP BY city"
    assert "--engine spark" in depot.home.run("sql", query, check=False).stderr


def test_a_server_builds_on_spark_from_files_that_tasks_read_themselves(depot):
    depot.define(engine="spark")
    depot.tasks.write_text("")
    server = depot.home.serve(env=depot.env)
    server.call("POST", "/api/projects/default/cubes/plain/build", {})

    def status():
        return json.loads(depot.home.run("job", "list", "plain", "--format", "json").stdout)[0]["status"]

    wait_until(lambda: status() not in ("PENDING", "RUNNING"), "the job")
    server.stop()
    assert status() == "FINISHED" and depot.tasks.read_text()
    tables = "plain LEFT JOIN stores"
    assert depot.answers(tables, "--no-pushdown") == depot.answers(tables, "--no-cube")


def test_cancelling_a_build_stops_spark_and_its_tasks(depot):
    depot.define()
    depot.tasks.write_text("")
    before = depot.home.run("segments", "plain").stdout
    command = depot.home.command("refresh", "plain", "--engine", "spark")
    job = depot.home.children.start(command, env=depot.env | {"ON_AGGREGATE": "wait"})
    job.wait_for(depot.tasks.with_suffix(".waiting").exists, "a task")
    job.process.send_signal(signal.SIGINT)
    assert job.process.wait(30) == 130
    assert not Path("/proc", depot.tasks.read_text().split()[0]).exists()
    assert (depot.home.run("segments", "plain").stdout, depot.leftovers()) == (before, [])


def test_a_spark_that_is_missing_or_will_not_start_is_named(depot):
    depot.define(**{"spark.master": "nonsense; echo"})
    refresh = ("refresh", "plain", "--engine", "spark")
    assert "SPARK_HOME" in depot.home.run(*refresh, env={"SPARK_HOME": "/none"}, check=False).stderr
    assert "Master must" in depot.home.run(*refresh, env=depot.env, check=False).stderr


def test_cubes_answer_while_the_metastore_is_down(hive):
    hive.home.run("build", "c")
    rows = hive.run(BY_CITY)
    hive.server.kill()
    answer = hive.home.sql(BY_CITY)
    assert (answer["route"], answer["rows"]) == ("cube", rows)
    assert "Cannot reach the Hive metastore" in answer["warnings"][0]
    assert "Cannot reach" in hive.home.run("build", "c", check=False).stderr
