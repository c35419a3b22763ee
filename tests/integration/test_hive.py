"""Tables that Spark writes through a real Hive Metastore. The tests run in order, on one home."""

import json
import os
import shutil
from pathlib import Path

import pyspark
import pytest
from harness import ROOT, Home, free_port, install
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


@pytest.mark.parametrize(("table", "cause"), [("packed", "ORC"), ("recent", "a view"), ("nope", "nope")])
def test_what_cannot_be_read_is_refused_by_name(hive, table, cause):
    assert cause in hive.home.run("source", "sync", "lake", f"retail.{table}", check=False).stderr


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


def test_cubes_answer_while_the_metastore_is_down(hive):
    hive.home.run("build", "c")
    rows = hive.run(BY_CITY)
    hive.server.kill()
    answer = hive.home.sql(BY_CITY)
    assert (answer["route"], answer["rows"]) == ("cube", rows)
    assert "Cannot reach the Hive metastore" in answer["warnings"][0]
    assert "Cannot reach" in hive.home.run("build", "c", check=False).stderr
