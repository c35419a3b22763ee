"""Spark: every cuboid on two executor processes, by cubit's tasks and by Spark SQL. Both start Spark."""

import json
import os
import sys
from pathlib import Path

import duckdb
import pyspark
import yaml

from bench.answers import Answer, check_answers
from bench.engines.cubit import CUBE, Cubit, run_program
from bench.report import Target
from bench.suites.build import busiest_cells, grouped, sampled
from bench.suites.context import Context
from bench.workload import Cube, read_yaml

SPEED = Target(3)
SETTINGS = {
    "spark.master": "local-cluster[2,1,2048]",
    "spark.executor.memory": "2g",
    "spark.driver.host": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.sql.shuffle.partitions": "2",
    "spark.sql.autoBroadcastJoinThreshold": "256m",
}


def _make_spark_home(folder: Path) -> None:
    """A local cluster keeps its executors' folders in Spark's home."""
    folder.mkdir()
    for name in ("bin", "jars", "python"):
        (folder / name).symlink_to(Path(pyspark.__file__).with_name(name))
    os.environ.update(
        SPARK_HOME=str(folder),
        SPARK_SCALA_VERSION="2.12",
        SPARK_LOCAL_IP="127.0.0.1",
        PYSPARK_PYTHON=sys.executable,
    )


def _build_with_spark_sql(context: Context, cube: Cube) -> tuple[float, list[Answer]]:
    plan = context.scratch / "plan.json"
    design = {"star": context.workload.star(), "cuboids": cube.cuboids, "measures": cube.measures}
    places = {"tables": context.workload.tables(), "folder": context.scratch}
    plan.write_text(json.dumps(design | places, default=str))
    options = [word for key, value in SETTINGS.items() for word in ("--conf", f"{key}={value}")]
    peer = Path(__file__).parents[1] / "engines/spark_peer.py"
    _, seconds = run_program([f"{os.environ['SPARK_HOME']}/bin/spark-submit", *options, str(peer), str(plan)])
    selects = [
        busiest_cells(f"FROM '{context.scratch}/cuboid_{cube.cuboids.index(cuboid)}/*.parquet'", cuboid)
        for cuboid in sampled(cube)
    ]
    return seconds, [Answer(duckdb.execute(select).fetchall(), 0) for select in selects]


def run_spark(context: Context) -> None:
    workload = context.workload
    _make_spark_home(context.scratch / "spark")
    cube = Cube.read(workload.file("build/cube.yaml"))
    definition = read_yaml(workload.file("build/cube.yaml"))
    definition["cubes"][CUBE]["settings"] = SETTINGS | {"engine": "spark", "task_memory": "2GB"}
    path = context.scratch / "cube.yaml"
    path.write_text(yaml.safe_dump(definition))
    for file in workload.tables().values():
        file.read_bytes()  # Both start with the data in the page cache.

    cubit = Cubit(context.program, context.scratch / "home", [workload.model, path])
    seconds = cubit.run("build", CUBE)[1]
    if not context.with_peers:
        context.report.add(f"{workload.name} Spark", {"cubit": seconds}, "s", None)
        return
    peer_seconds, expected = _build_with_spark_sql(context, cube)
    samples = [
        busiest_cells(grouped(cuboid, cube.measures, workload.star()), cuboid) for cuboid in sampled(cube)
    ]
    check_answers("cubit", samples, cubit.answer(samples), expected)
    label = f"{workload.name} Spark, against Spark SQL's {peer_seconds:.1f} s"
    context.report.add(label, {"cubit": seconds}, "s", peer_seconds / seconds, SPEED)
