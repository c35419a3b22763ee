"""A server with 100 cubes of 1,000 segments each, against one with a single such cube."""

import copy
import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from statistics import median

import yaml

from bench.engines.cubit import CUBE, Cubit
from bench.engines.served import Served, write_script
from bench.query_file import QueryFile, interleave
from bench.report import Target
from bench.suites.context import Context
from bench.suites.daily import ONE_SEGMENT_A_DAY, History
from bench.workload import read_yaml

CUBES = 100
START = Target(2, at_most=True)
SLOWDOWN = Target(1, at_most=True)


def _copy_segments(home: Path, original: str, names: list[str]) -> None:
    """Gives cubes of the same definition the segments that building them would, in a fraction of the time."""
    with closing(sqlite3.connect(home / "metastore.db")) as metastore, metastore:
        files = [
            file for (file,) in metastore.execute("SELECT file FROM segments WHERE cube = ?", [original])
        ]
        for name in names:
            for file in files:
                os.link(home / "segments" / file, home / "segments" / f"{name}{file}")
            for table in ("segments", "inputs", "extents"):
                columns = [column[1] for column in metastore.execute(f"PRAGMA table_info({table})")]
                values = [
                    {"cube": ":name", "file": ":name || file"}.get(column, column) for column in columns
                ]
                metastore.execute(
                    f"INSERT INTO {table} SELECT {', '.join(values)} FROM {table} WHERE cube = :original",
                    {"name": name, "original": original},
                )


def _add_cubes(context: Context, cubit: Cubit, home: Path, model: Path) -> None:
    """They are over a second fact table, which has the same files."""
    twin = yaml.safe_load(model.read_text().replace("events.", "others.").replace("star:", "twin:"))
    twin["tables"]["others"] = twin["tables"].pop("events")
    twin["models"]["twin"]["fact"] = "others"
    cube = read_yaml(context.workload.file("daily/cube.yaml"))["cubes"][CUBE]
    names = [f"other{number}" for number in range(1, CUBES)]
    twin["cubes"] = {
        name: copy.deepcopy(cube | {"model": "twin", "auto_merge": ONE_SEGMENT_A_DAY}) for name in names
    }
    path = model.with_name("twin.yaml")
    path.write_text(yaml.safe_dump(twin))
    cubit.run("apply", str(path))
    cubit.run("build", names[0])
    _copy_segments(home, names[0], names[1:])


def run_cubes(context: Context) -> None:
    history = History.build(context, 1000)
    home = Path(history.cubit.command[-1])
    history.cubit.run("backup", str(context.scratch / "alone"))
    alone = Cubit(context.program, context.scratch / "alone", [])
    _add_cubes(context, history.cubit, home, history.source.model)

    statements = interleave(QueryFile.read(context.workload.file("daily/queries.sql")).queries[:1], 5)
    script = write_script(
        context.scratch / "script.jsonl", statements, alone.answer(statements, raw_rows=True)
    )
    password = Served.new_password()
    starts: list[float] = []
    latencies: list[list[float]] = [[], []]
    for _ in range(3):
        for cubit, times in zip((alone, history.cubit), latencies, strict=True):
            began = time.perf_counter()
            with closing(Served(cubit, context.scratch, password, caches=False)) as server:
                server.load("api", script, 1, 0.001).check()
                starts.append(time.perf_counter() - began)
                outcome = server.load("api", script, 1, context.seconds or 3)
                outcome.check()
                times.append(outcome.p50)
    start, one, many = max(starts[1::2]), *map(median, latencies)
    context.report.add(f"Start to first answer, {CUBES} cubes", {"cubit": start}, "s", start, START)
    context.report.add("  a query, with one cube", {"cubit": one}, "ms", None)
    context.report.add(
        f"A query with {CUBES} cubes, of with one", {"cubit": many}, "ms", many / one, SLOWDOWN
    )
