"""The trajectory example: a build for each day, then its queries on the cube and on the raw rows."""

from datetime import date, timedelta

from bench.answers import check_answers
from bench.engines.cubit import Cubit
from bench.query_file import QueryFile, interleave
from bench.suites.context import Context
from bench.suites.queries import median_times

RUNS = 7  # Of each query. The first only warms up.


def run_trajectory(context: Context) -> None:
    workload, report = context.workload, context.report
    definitions = [workload.model, workload.file("by-day/cube.yaml")]
    cubit = Cubit(context.program, context.scratch / "home", definitions, cube="visitors")
    folders = workload.tables()["views"].iterdir()
    days = sorted(date.fromisoformat(folder.name.removeprefix("dt=")) for folder in folders)
    costs = [cubit.measure("build", "--from", str(day), "--to", str(day + timedelta(days=1))) for day in days]
    report.add(
        f"Trajectory, {len(days)} daily builds", {"cubit": sum(cost.seconds for cost in costs)}, "s", None
    )
    report.add("  the last", {"cubit": costs[-1].seconds}, "s", None)
    report.add("  peak memory", {"cubit": max(cost.peak_bytes for cost in costs)}, "MB", None)
    report.add("  size, with the dictionary", {"cubit": cubit.size()}, "MB", None)

    queries = QueryFile.read(workload.file("by-day/queries.sql")).queries
    statements = interleave(queries, RUNS)
    answers = cubit.answer(statements)
    times = median_times({"cubit": answers}, len(queries))
    if context.with_peers:
        # DuckDB alone has no INTERSECT_COUNT, so this is the DuckDB inside cubit.
        raw = cubit.answer(statements[: len(queries)], raw_rows=True)
        check_answers("cubit", statements[: len(queries)], answers[: len(queries)], raw)
        times = [seconds | {"DuckDB": answer.seconds} for seconds, answer in zip(times, raw, strict=True)]
    for query, seconds in zip(queries, times, strict=True):
        report.add(f"  {query.name}", seconds, "ms", None)
