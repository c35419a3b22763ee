"""The Spark side of a build. cubit runs it through spark-submit, with a folder that all machines share.

It answers each request-N.json there with a reply-N.json, for as long as the file `alive` keeps changing.
No row passes through Python: Spark's own readers and writers export tables, and tasks run cubit.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path
from typing import Any

from pyspark import SparkContext, TaskContext
from pyspark.sql import Column, DataFrame, SparkSession, functions
from pyspark.sql.types import TimestampType

SILENCE_SECONDS = 120
TASK_FAILED = "cubit task failed: "

Request = dict[str, Any]


def run_task(program: str, folder: str, index: int) -> str:
    """Gives the name of the attempt's own file. Spark passes on one attempt's, so the others never count."""
    context = TaskContext.get()
    command = [program, "spark-task", folder, str(index), str(context.cpus() if context else 1)]
    # An executor's local folders have the room that tasks need to spill.
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0]
    environment = {**os.environ, "TMPDIR": scratch} if scratch else None
    try:
        done = subprocess.run(command, capture_output=True, env=environment, errors="replace", check=False)
    except OSError as error:
        raise RuntimeError(
            f"{TASK_FAILED}An executor cannot run cubit ({error}). Set 'task_program'."
        ) from None
    if done.returncode != 0:
        cause = done.stderr.strip().removeprefix("Error: ") or f"A task ended with status {done.returncode}."
        raise RuntimeError(TASK_FAILED + cause)
    return done.stdout


def run_step(context: SparkContext, request: Request) -> list[str]:
    tasks = context.parallelize(range(request["tasks"]), request["tasks"])
    return list(tasks.map(partial(run_task, request["program"], request["folder"])).collect())


def quoted(name: str) -> str:
    return "`" + name.replace("`", "``") + "`"


def in_partitions(table: DataFrame, columns: list[str], partitions: list[list[str | None]]) -> Column:
    """A balanced condition, as there may be thousands."""
    if len(partitions) > 1:
        half = len(partitions) // 2
        return in_partitions(table, columns, partitions[:half]) | in_partitions(
            table, columns, partitions[half:]
        )
    condition = functions.lit(True)
    for index, value in enumerate(partitions[0]):
        column = functions.col(quoted(columns[index]))
        kind = table.select(column).schema[0].dataType
        condition &= column.isNull() if value is None else column == functions.lit(value).cast(kind)
    return condition


def export(request: Request) -> None:
    session = SparkSession.builder.enableHiveSupport().getOrCreate()
    session.conf.set("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
    session.conf.set("spark.sql.parquet.int96RebaseModeInWrite", "CORRECTED")
    name = ".".join(map(quoted, request["table"]))
    session.catalog.refreshTable(name)
    table = session.table(name)
    rows = table.where(in_partitions(table, request["partition_columns"], request["partitions"]))
    rows = rows.select(
        *(functions.col(quoted(name)).alias(f"c{i}") for i, name in enumerate(request["columns"]))
    )
    for field in rows.schema:
        if isinstance(field.dataType, TimestampType):
            rows = rows.withColumn(field.name, rows[field.name].cast("timestamp_ntz"))
    rows.write.mode("overwrite").parquet("file:" + request["folder"])


def answer(context: SparkContext, request: Request) -> Any:
    if request["kind"] == "slots":
        return max(context.defaultParallelism // int(context.getConf().get("spark.task.cpus") or 1), 1)
    if request["kind"] == "step":
        return run_step(context, request)
    export(request)
    return None


def cause_of(error: Exception) -> str:
    """Without the stack traces."""
    lines = str(error).splitlines() or [repr(error)]
    for line in lines:
        if line.startswith("RuntimeError: " + TASK_FAILED):
            return line.partition(TASK_FAILED)[2]
    causes = [line for line in lines if line.startswith("Caused by: ")]
    return " ".join([line for line in lines if not line[:1].isspace()][:2] + causes[-1:])[:2000]


def watch(folder: Path, context: SparkContext, ended: threading.Event) -> None:
    """Ends the application once the job has, in whatever way."""
    last_beat, heard = "", time.monotonic()
    while time.monotonic() - heard < SILENCE_SECONDS:
        try:
            beat = (folder / "alive").read_text()
        except FileNotFoundError:
            break
        except OSError:
            beat = last_beat
        if beat != last_beat:
            last_beat, heard = beat, time.monotonic()
        time.sleep(0.05)
    ended.set()
    context.cancelAllJobs()


def serve(folder: Path, context: SparkContext) -> None:
    ended = threading.Event()
    watcher = threading.Thread(target=watch, args=(folder, context, ended), daemon=True)
    watcher.start()
    while not ended.wait(0.01):
        for path in folder.glob("request-*.json"):
            request = json.loads(path.read_text())
            path.unlink()
            try:
                reply = {"result": answer(context, request)}
            except Exception as error:
                reply = {"error": cause_of(error)}
            draft = folder / "reply.draft"
            draft.write_text(json.dumps(reply))
            draft.rename(folder / path.name.replace("request", "reply"))
    watcher.join()


if __name__ == "__main__":
    with SparkContext() as spark_context:
        serve(Path(sys.argv[1]), spark_context)
