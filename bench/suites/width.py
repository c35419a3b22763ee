"""Each feature through each interface: none may be slower than the faster peer."""

import time
from contextlib import ExitStack, closing
from dataclasses import dataclass
from statistics import median
from typing import Any

import duckdb
import yaml

from bench.answers import Answer, check_answers
from bench.engines.clickhouse_peer import ClickHousePeer
from bench.engines.cubit import CUBE, Cubit
from bench.engines.duckdb_peer import DuckDbPeer
from bench.engines.peer import Until, literal
from bench.engines.plain_duckdb import FALLBACK, plain_seconds
from bench.engines.served import Served, write_script
from bench.report import speed_up
from bench.suites.context import Context
from bench.suites.queries import NO_SLOWER
from bench.workload import read_yaml

RUNS = 5  # Of each query. The first only warms up, and is the one whose answer is compared.
LONG_RESULT = 10_000  # Past this many rows, a time over the network is held against the peers' for CSV.
ONE_SEGMENT = ("--to", "2100-01-01")
INTERFACES = {"api": "HTTP", "postgresql": "PostgreSQL"}


@dataclass(frozen=True)
class Cases:
    """A cases.yaml, which describes itself."""

    lists: dict[str, str]
    cases: dict[str, Any]
    fallbacks: dict[str, str]

    def runs_of(self, sql: str) -> list[str]:
        return [self._for_run(sql, run + 1) for run in range(RUNS)]

    def _for_run(self, sql: str, run: int) -> str:
        for name, select in self.lists.items():
            if f"{{{name}}}" in sql:
                values = [value for (value,) in duckdb.execute(select.format(N=run)).fetchall()]
                sql = sql.replace(f"{{{name}}}", ", ".join(map(repr, values)))
        return " ".join(sql.format(N=run).split())


def _for_peer(entry: Any, peer: str) -> str | None:
    return entry.get(peer) or entry.get("peers") or entry.get("sql") or None


def _new_cubit(context: Context, name: str, case: Any) -> Cubit:
    model = {"fact": "orders", "joins": case.get("joins", []), "partition": {"column": "order_date"}}
    cube = {"model": "own", "cuboids": [case["cube"]["dimensions"]]} | case["cube"]
    definition = context.scratch / f"{name}.yaml"
    definition.write_text(
        yaml.safe_dump({"project": "bench", "models": {"own": model}, "cubes": {CUBE: cube}})
    )
    return Cubit(context.program, context.scratch / name, [context.workload.model, definition])


class Case:
    """One cube and the peers' tables, built."""

    def __init__(self, context: Context, cases: Cases, name: str, stack: ExitStack) -> None:
        self._context, self._cases, self._name, self._case = context, cases, name, cases.cases[name]
        self._cubit = _new_cubit(context, name, self._case)
        self._may_miss = "build" in self._case  # It builds only a part.
        self._peers: dict[str, DuckDbPeer | ClickHousePeer] = {}
        if context.with_peers:
            self._duckdb = DuckDbPeer(context.scratch / f"{name}.duckdb", context.workload)
            clickhouse = ClickHousePeer(context.scratch / f"{name}.clickhouse", context.workload)
            self._peers = {"DuckDB": self._duckdb, "ClickHouse": stack.enter_context(closing(clickhouse))}
            stack.callback(self._duckdb.close)
        self._build()
        self._password = Served.new_password()

    def _build(self) -> None:
        """The cube that stays has the segments that `build` makes by default; a table is more like one."""
        seconds = {}
        for name, peer in self._peers.items():
            if select := _for_peer(self._case, name):
                start = time.perf_counter()
                peer.create_table("cells", select, self._case["cube"]["dimensions"][:1])
                peer.sync()
                seconds[name] = time.perf_counter() - start
        options = self._case.get("build", [])
        if not options and "auto_merge" not in self._case["cube"]:
            whole = _new_cubit(self._context, self._name + " whole", self._case)
            self._add("build, one segment", {"cubit": whole.time_build(*ONE_SEGMENT)} | seconds)
        self._add("build", {"cubit": self._cubit.time_build(*options)} | seconds)

    def _add(self, label: str, seconds: dict[str, float]) -> None:
        self._context.report.add(f"{self._name}: {label}", seconds, "ms", speed_up(seconds), NO_SLOWER)

    def _statements(self, query: Any, engine: str) -> list[str]:
        return self._cases.runs_of(_for_peer(query, engine) or "")

    def report_queries(self) -> None:
        for name, query in self._case["queries"].items():
            self._report_query(name, query)
        if self._peers:
            self._duckdb.close()
        for name, query in self._case["queries"].items():
            statements = self._cases.runs_of(query["sql"])
            seconds = {"cubit": median(self._cubit.time_one_query(sql, self._may_miss) for sql in statements)}
            if self._peers and "peers" in query:
                seconds["DuckDB"] = median(
                    map(self._duckdb.time_one_query, self._statements(query, "DuckDB"))
                )
            self._add(f"{name}, command", seconds)

    def _report_query(self, name: str, query: Any) -> None:
        statements = self._cases.runs_of(query["sql"])
        answers = {"cubit": self._cubit.answer(statements[:1], may_miss=self._may_miss)}
        seconds = {"cubit": median(self._cubit.seconds(statements, may_miss=self._may_miss)[1:])}
        peers, is_long = {}, len(answers["cubit"][0].rows) > LONG_RESULT
        for engine, peer in self._peers.items():
            theirs = self._statements(query, engine)
            answers[engine] = peer.answer(theirs[:1])
            until = Until.ALL_ROWS if is_long else Until.FIRST_ROWS
            peers[engine] = seconds[engine] = median(peer.seconds(sql, until) for sql in theirs[1:])
            if is_long:
                peers[engine] = median(peer.seconds(sql, Until.TEXT) for sql in theirs[1:])
        for engine in ("cubit", "ClickHouse") if self._peers else ():
            tolerance = self._case.get("tolerance", 0)
            check_answers(engine, statements[:1], answers[engine], answers["DuckDB"], tolerance)
        self._add(name, seconds)
        self._report_served(name, statements, answers["cubit"][0], peers)

    def _report_served(
        self, name: str, statements: list[str], first: Answer, peers: dict[str, float]
    ) -> None:
        if len(first.rows) > LONG_RESULT:
            statements, answers = statements[:1], [first]
        else:
            answers = self._cubit.answer(statements, may_miss=True)
        script = write_script(self._context.scratch / "script.jsonl", statements, answers)
        for protocol, title in INTERFACES.items():
            # A server that is new has worked out none of the filters before.
            with closing(Served(self._cubit, self._context.scratch, self._password, caches=False)) as server:
                outcome = server.load(protocol, script, 1, seconds=0)
            outcome.check()
            self._add(f"{name}, {title}", {"cubit": outcome.p50} | peers)


def _read_cases(context: Context) -> Cases:
    for file in context.workload.tables().values():
        file.read_bytes()  # Every engine starts with the data in the page cache.
    return Cases(**read_yaml(context.workload.file("width/cases.yaml")))


def run_width(context: Context) -> None:
    cases = _read_cases(context)
    for name in filter(context.wants, cases.cases):
        with ExitStack() as stack:
            Case(context, cases, name, stack).report_queries()


def run_fallback(context: Context) -> None:
    cases = _read_cases(context)
    cubit = _new_cubit(context, *next(iter(cases.cases.items())))
    cubit.measure("build")
    views = {name: f"FROM read_parquet({literal(file)})" for name, file in context.workload.tables().items()}
    with closing(DuckDbPeer(context.scratch / "answers.duckdb", context.workload)) as peer:
        for name in filter(context.wants, cases.fallbacks):
            statements = cases.runs_of(cases.fallbacks[name])
            first = statements[:1]
            if context.with_peers:
                check_answers("cubit", first, cubit.answer(first, may_miss=True), peer.answer(first))
            seconds = {
                "cubit": median(cubit.seconds(statements * 2, may_miss=True)[1:]),
                "DuckDB": median(plain_seconds(context.program, views, statements * 2)[1:]),
            }
            ratio = seconds["cubit"] / seconds["DuckDB"]
            context.report.add(f"Fallback, of DuckDB 1.4: {name}", seconds, "ms", ratio, FALLBACK)
