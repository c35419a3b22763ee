"""Cubes that `cubit advise` designs from queries alone: against a hand-tuned cube, or else the raw rows."""

import json
from statistics import geometric_mean
from typing import Any

import duckdb

from bench.answers import Answer, check_answers
from bench.engines.cubit import Cubit
from bench.query_file import Query, QueryFile, interleave
from bench.report import Target
from bench.suites.context import Context
from bench.suites.queries import median_times

RUNS_AGAINST_HAND_TUNED = 41
RUNS_AGAINST_RAW_ROWS = 4
NEARLY_AS_GOOD = Target(1.2, at_most=True)
ACCELERATED = Target(14)
LEAST_SPEED_UP = 1.5  # For a query to count as accelerated.


def _build_advised(context: Context) -> tuple[Cubit, Any]:
    cubit = Cubit(context.program, context.scratch / "advised", [])
    tables = [f"{name}={path}" for name, path in context.workload.tables().items()]
    queries = str(context.workload.file("advise/queries.sql"))
    output, seconds = cubit.run("advise", "--table", *tables, "--queries", queries, "--format", "json")
    context.report.add("  advise", {"cubit": seconds}, "s", None)
    advice = json.loads(output)
    path = context.scratch / "advised.yaml"
    path.write_text(advice["yaml"])
    cubit.run("apply", str(path))
    _, seconds = cubit.run("build", "--all")
    context.report.add(f"  build {len(advice['cubes'])} cubes", {"cubit": seconds}, "s", None)
    context.report.add("  size", {"cubit": cubit.size()}, "MB", None)
    context.report.add("  its estimate", {"cubit": advice["bytes"]}, "MB", advice["bytes"] / cubit.size())
    return cubit, advice


def _check(context: Context, statements: list[str], answers: list[Answer]) -> None:
    with duckdb.connect() as connection:
        connection.execute("SET enable_progress_bar = false")
        for name, path in context.workload.tables().items():
            connection.read_parquet(str(path)).create_view(name)
        expected = [Answer(connection.execute(sql).fetchall(), 0) for sql in statements]
    check_answers("cubit", statements, answers[: len(statements)], expected)


def _against_hand_tuned(context: Context, advised: Cubit, queries: list[Query]) -> None:
    tuned = context.new_cubit("query", "tuned")
    tuned.measure("build")
    statements = interleave(queries, RUNS_AGAINST_HAND_TUNED)
    answers = {"advised": advised.answer(statements), "tuned": tuned.answer(statements)}
    check_answers("cubit", statements, answers["advised"], answers["tuned"])
    _check(context, statements[: len(queries)], answers["advised"])
    times = median_times(answers, len(queries))
    for query, seconds in zip(queries, times, strict=True):
        ratio = seconds["advised"] / seconds["tuned"]
        context.report.add(f"  {query.name}", {"cubit": seconds["advised"]}, "ms", ratio)
    mean = {design: geometric_mean(seconds[design] for seconds in times) for design in answers}
    label = f"{context.workload.name} advised / hand-tuned"
    ratio = mean["advised"] / mean["tuned"]
    context.report.add(f"{label}, query time", {"cubit": mean["advised"]}, "ms", ratio, NEARLY_AS_GOOD)
    size = advised.size()
    context.report.add(f"{label}, size", {"cubit": size}, "MB", size / tuned.size(), NEARLY_AS_GOOD)


def _against_raw_rows(context: Context, advised: Cubit, queries: list[Query], served: list[bool]) -> None:
    statements = interleave(queries, RUNS_AGAINST_RAW_ROWS)
    answers = {
        "advised": advised.answer(statements, may_miss=True),
        "raw": advised.answer(statements, raw_rows=True),
    }
    _check(context, statements[: len(queries)], answers["advised"])
    advised.answer([query.sql for query, is_served in zip(queries, served, strict=True) if is_served])
    accelerated = 0
    for query, is_served, seconds in zip(queries, served, median_times(answers, len(queries)), strict=True):
        speed_up = seconds["raw"] / seconds["advised"]
        accelerated += is_served and speed_up >= LEAST_SPEED_UP
        label = f"  {query.name}" + (", from cubes" if is_served else "")
        context.report.add(label, {"cubit": seconds["advised"]}, "ms", speed_up)
    context.report.add(f"{context.workload.name} queries from cubes alone", {}, "s", sum(served))
    label = f"{context.workload.name} queries accelerated {LEAST_SPEED_UP} times or more"
    context.report.add(label, {}, "s", accelerated, ACCELERATED)


def run_advise(context: Context) -> None:
    queries = QueryFile.read(context.workload.file("advise/queries.sql")).queries
    advised, advice = _build_advised(context)
    if context.workload.file("query/cube.yaml").exists():
        _against_hand_tuned(context, advised, queries)
    else:
        _against_raw_rows(context, advised, queries, [query["served"] for query in advice["queries"]])
