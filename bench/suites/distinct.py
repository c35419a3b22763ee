"""Exact distinct: a cube's bitmaps, against ClickHouse's over the same cells and DuckDB on the raw rows."""

import time
from contextlib import closing

from bench.answers import check_answers
from bench.engines.clickhouse_peer import ClickHousePeer
from bench.engines.duckdb_peer import DuckDbPeer
from bench.query_file import QueryFile, interleave
from bench.report import Target, speed_up
from bench.suites.context import Context
from bench.suites.queries import NO_SLOWER, median_times

RUNS = 7  # Of each query. The first only warms up.
SPEED = Target(2, 4)


def _compare(context: Context, folder: str) -> None:
    workload, report = context.workload, context.report
    ours = QueryFile.read(workload.file(f"{folder}/queries.sql"))
    statements = interleave(ours.queries, RUNS)
    workload.tables()["visits"].read_bytes()  # Every engine starts with the data in the page cache.

    cubit = context.new_cubit(folder, home=folder)
    builds = {"cubit": cubit.measure("build").seconds}
    answers = {"cubit": cubit.answer(statements)}
    if context.with_peers:
        with closing(DuckDbPeer(context.scratch / f"{folder}.duckdb", workload)) as duckdb:
            answers["DuckDB"] = duckdb.answer(statements)
        theirs = QueryFile.read(workload.file(f"{folder}/clickhouse.sql"))
        with closing(ClickHousePeer(context.scratch / f"{folder}-clickhouse", workload)) as clickhouse:
            start = time.perf_counter()
            clickhouse.execute(theirs.setup)
            builds["ClickHouse"] = time.perf_counter() - start
            answers["ClickHouse"] = clickhouse.answer(interleave(theirs.varied_like(ours), RUNS))
        for engine in ("cubit", "ClickHouse"):
            check_answers(engine, statements, answers[engine], answers["DuckDB"])

    label = f"Exact distinct, {folder.replace('-', ' ')}"
    report.add(f"{label}, build", builds, "s", speed_up(builds), NO_SLOWER)
    for query, seconds in zip(ours.queries, median_times(answers, len(ours.queries)), strict=True):
        report.add(f"{label}, {query.name}", seconds, "ms", speed_up(seconds), SPEED)


def run_distinct(context: Context) -> None:
    _compare(context, "integer-ids")
    _compare(context, "string-ids")
