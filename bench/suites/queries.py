"""Query and Roll-up: star SQL on a cube, against rewritten SQL on the peers' own tables."""

from contextlib import closing
from dataclasses import dataclass
from statistics import geometric_mean, median

from bench.answers import Answer, check_answers
from bench.engines.clickhouse_peer import ClickHousePeer
from bench.engines.cubit import Cubit
from bench.engines.duckdb_peer import DuckDbPeer
from bench.query_file import Query, QueryFile, interleave
from bench.report import Target, speed_up
from bench.suites.context import Context


@dataclass(frozen=True)
class QuerySuite:
    folder: str
    title: str
    runs: int  # Of each query. The first only warms up.
    target: Target


QUERY = QuerySuite("query", "Query", runs=21, target=Target(3, 5))
ROLLUP = QuerySuite("rollup", "Roll-up", runs=6, target=Target(2, 4))
NO_SLOWER = Target(1)
ROLLUPS = "rollups.duckdb"  # In the scratch folder.


def median_times(answers: dict[str, list[Answer]], count: int) -> list[dict[str, float]]:
    """For each of `count` interleaved queries, each engine's median seconds after the first run."""
    return [
        {
            engine: median(answer.seconds for answer in given[count + i :: count])
            for engine, given in answers.items()
        }
        for i in range(count)
    ]


class Comparison:
    """A suite's queries, with the peers' answers and times for them."""

    def __init__(self, context: Context, suite: QuerySuite) -> None:
        self._context = context
        self._suite = suite
        ours = QueryFile.read(context.workload.file(f"{suite.folder}/queries.sql"))
        theirs = QueryFile.read(context.workload.file(f"{suite.folder}/peers.sql"))
        self._queries = ours.queries
        self._rewritten = theirs.varied_like(ours)
        self._duckdb: DuckDbPeer | None = None
        self.peer_answers = self._run_peers(theirs.setup) if context.with_peers else {}

    def statements(self, rewritten: bool = False) -> list[str]:
        """In the order of `peer_answers`."""
        return interleave(self._rewritten if rewritten else self._queries, self._suite.runs)

    def report_queries(self, cubit: Cubit, title: str) -> None:
        statements = self.statements()
        answers = {"cubit": cubit.answer(statements)} | self.peer_answers
        if self.peer_answers:
            for engine in ("cubit", "ClickHouse"):
                check_answers(engine, statements, answers[engine], answers["DuckDB"])

        times = median_times(answers, len(self._queries))
        report, label = self._context.report, f"{self._context.workload.name} {title}"
        for query, seconds in zip(self._queries, times, strict=True):
            report.add(f"  {query.name}", seconds, "ms", speed_up(seconds))
        means = {engine: geometric_mean(seconds[engine] for seconds in times) for engine in answers}
        report.add(f"{label}, geometric mean", means, "ms", speed_up(means), self._suite.target)
        if self.peer_answers and self._suite is QUERY:
            worst = min(times, key=lambda seconds: speed_up(seconds) or 0)
            report.add(f"{label}, worst ratio", worst, "ms", speed_up(worst), NO_SLOWER)

    def report_one_query_commands(self, cubit: Cubit) -> None:
        def mean_seconds(engine: Cubit | DuckDbPeer, queries: list[Query]) -> float:
            return geometric_mean(
                median(engine.time_one_query(query.for_run(run)) for run in range(5)) for query in queries
            )

        seconds = {"cubit": mean_seconds(cubit, self._queries)}
        if self._duckdb:
            seconds["DuckDB"] = mean_seconds(self._duckdb, self._rewritten)
        label = f"{self._context.workload.name} One-query command"
        self._context.report.add(label, seconds, "ms", speed_up(seconds), NO_SLOWER)

    def _run_peers(self, setup: str) -> dict[str, list[Answer]]:
        scratch, workload = self._context.scratch, self._context.workload
        statements = self.statements(rewritten=True)
        with closing(DuckDbPeer(scratch / ROLLUPS, workload)) as self._duckdb:
            self._duckdb.execute(setup)
            self._duckdb.sync()
            answers = {"DuckDB": self._duckdb.answer(statements)}
            rollups = self._duckdb.export_tables(scratch)
        with closing(ClickHousePeer(scratch / "clickhouse", workload)) as clickhouse:
            for name, file in rollups.items():
                clickhouse.load_rollup(name, file)
            answers["ClickHouse"] = clickhouse.answer(statements)
        return answers


def _build_and_compare(context: Context, suite: QuerySuite) -> tuple[Cubit, Comparison]:
    cubit = context.new_cubit(suite.folder)
    cost = cubit.measure("build")
    context.report.add("  building the cube", {"cubit": cost.seconds}, "s", None)
    comparison = Comparison(context, suite)
    comparison.report_queries(cubit, suite.title)
    return cubit, comparison


def run_query(context: Context) -> None:
    cubit, comparison = _build_and_compare(context, QUERY)
    comparison.report_one_query_commands(cubit)


def run_rollup(context: Context) -> None:
    _build_and_compare(context, ROLLUP)
