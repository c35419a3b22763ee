"""Each kind of size at two values, ten times apart: time and memory should grow no more than it does."""

from collections.abc import Callable
from pathlib import Path

import duckdb
import yaml

from bench.answers import check_answers
from bench.engines.cubit import CUBE, Cost, Cubit
from bench.engines.peer import literal
from bench.report import Target
from bench.suites.context import Context
from bench.suites.daily import ONE_SEGMENT_A_DAY

TIMES = 10
IN_PROPORTION = Target(1.5 * TIMES, at_most=True)  # Sorting, and caches that the larger size outgrows.
TOP = "SELECT name, sum(n) AS total FROM facts GROUP BY name ORDER BY total DESC, name LIMIT 10"

Costs = dict[str, Cost]


def _write_facts(folder: Path, rows: int, names: int, days: int = 1) -> None:
    facts = (
        f"SELECT DATE '2020-01-01' + (i * {days} // {rows})::INT AS day, "
        f"'name ' || hash(i) % {names} AS name, i % 7 AS kind, i % 1000 AS n FROM range({rows}) t(i)"
    )
    folder.mkdir()
    duckdb.sql(f"COPY ({facts}) TO {literal(folder / 'facts')} (FORMAT parquet, PARTITION_BY day)")


def _new_cubit(context: Context, folder: Path, cubes: int = 1, **settings: object) -> tuple[Cubit, Cost]:
    """Also gives the cost of applying the definitions."""
    cube = {"model": "star", "dimensions": ["day", "name", "kind"], "cuboids": [["name", "kind"]]} | settings
    definition = {
        "project": "bench",
        "tables": {"facts": {"path": "facts"}},
        "models": {"star": {"fact": "facts", "partition": {"column": "day"}}},
        "cubes": {
            f"{CUBE}{index or ''}": cube | {"measures": [f"SUM(n % {index})" if index else "SUM(n)"]}
            for index in range(cubes)
        },
    }
    (folder / "project.yaml").write_text(yaml.safe_dump(definition))
    cubit = Cubit(context.program, folder / "home", [])
    return cubit, cubit.cost("apply", str(folder / "project.yaml"))


def _query(cubit: Cubit) -> Cost:
    check_answers("cubit", [TOP], cubit.answer([TOP]), cubit.answer([TOP], raw_rows=True))
    return cubit.cost("sql", "--no-pushdown", TOP)


def _values(context: Context, folder: Path, size: int) -> Costs:
    _write_facts(folder, rows=2 * size, names=size)
    cubit, _ = _new_cubit(context, folder)
    return {"build": cubit.measure("build"), "query": _query(cubit)}


def _segments(context: Context, folder: Path, size: int) -> Costs:
    _write_facts(folder, rows=200 * size, names=100, days=size)
    cubit, _ = _new_cubit(context, folder, auto_merge=ONE_SEGMENT_A_DAY)
    costs = {"build": cubit.measure("build"), "nothing to build": cubit.measure("build")}
    costs |= {"query": _query(cubit), "list": cubit.measure("segments")}
    return costs | {"merge": cubit.measure("merge", "--from", "2000-01-01", "--to", "2100-01-01")}


def _cubes(context: Context, folder: Path, size: int) -> Costs:
    _write_facts(folder, rows=1000, names=100)
    cubit, applying = _new_cubit(context, folder, cubes=size)
    costs = {"apply": applying, "build": cubit.cost("build", "--all"), "query": _query(cubit)}
    return costs | {"list": cubit.cost("cube", "list"), "list jobs": cubit.cost("job", "list")}


def _history(context: Context, folder: Path, size: int) -> Costs:
    _write_facts(folder, rows=1000, names=100)
    cubit, _ = _new_cubit(context, folder)
    cubit.measure("build")
    script = folder / "queries.sql"
    script.write_text("".join(f"SELECT sum(n) FROM facts WHERE kind <> {run};\n" for run in range(size)))
    costs = {"the queries": cubit.cost("sql", "--file", str(script)), "one more": _query(cubit)}
    return costs | {"stats": cubit.measure("stats"), "optimize": cubit.measure("optimize", "--budget", "1MB")}


# Each with its larger size at scale 10.
KINDS: dict[str, tuple[Callable[[Context, Path, int], Costs], int]] = {
    "values": (_values, 10_000_000),
    "segments": (_segments, 3650),
    "cubes": (_cubes, 500),
    "history": (_history, 100_000),
}


def run_growth(context: Context) -> None:
    for kind in filter(context.wants, KINDS):
        run, size = KINDS[kind]
        size = max(int(size * context.workload.scale / 10), TIMES)
        small, large = (run(context, context.scratch / f"{kind}{n}", n) for n in (size // TIMES, size))
        for step, cost in large.items():
            label = f"{size:,} {kind}, of a tenth: {step}"
            ratio = cost.seconds / small[step].seconds
            context.report.add(label, {"cubit": cost.seconds}, "s", ratio, IN_PROPORTION)
            ratio = cost.peak_bytes / small[step].peak_bytes
            context.report.add(f"{label}, memory", {"cubit": cost.peak_bytes}, "MB", ratio, IN_PROPORTION)
