"""The server under load: its rate on the Query suite's mix, and its health over minutes of builds."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import date, timedelta
from statistics import mean, median

from bench.engines.duckdb_peer import queries_a_second
from bench.engines.peer import THREADS
from bench.engines.served import PROTOCOLS, Served, write_script
from bench.query_file import QueryFile, interleave
from bench.report import Target
from bench.suites.context import Context
from bench.suites.daily import ONE_SEGMENT_A_DAY, DailySource
from bench.suites.queries import QUERY, ROLLUPS, Comparison

SERVING = Target(2, 4)
FLAT_MEMORY = Target(1.2, at_most=True)
SOAK_CONNECTIONS = 300
FIRST_DAY = date(2025, 1, 1)  # Of the year that the events fill.
DAY = timedelta(days=1)


def _peer_rates(context: Context, comparison: Comparison, seconds: float) -> dict[str, float]:
    if not comparison.peer_answers:
        return {}
    statements = comparison.statements(rewritten=True)
    shapes = [(1, THREADS), (THREADS, 1), (THREADS, THREADS)]
    return {
        "DuckDB": max(
            queries_a_second(context.scratch / ROLLUPS, statements, clients, threads, seconds / len(shapes))
            for clients, threads in shapes
        ),
        "ClickHouse": THREADS / mean(answer.seconds for answer in comparison.peer_answers["ClickHouse"]),
    }


def run_serving(context: Context) -> None:
    seconds = context.seconds or 10
    cubit = context.new_cubit(QUERY.folder)
    cubit.measure("build")
    comparison = Comparison(context, QUERY)
    statements = comparison.statements()
    answers = comparison.peer_answers.get("DuckDB") or cubit.answer(statements)
    script = write_script(context.scratch / "script.jsonl", statements, answers)
    peers = _peer_rates(context, comparison, seconds)
    password = Served.new_password()
    for caches in (False, True):
        with closing(Served(cubit, context.scratch, password, caches)) as server:
            for protocol, title in PROTOCOLS.items():
                server.load(protocol, script, 1, seconds / 10).check()
                outcome = server.load(protocol, script, 4 * THREADS, seconds)
                outcome.check()
                rate = outcome.answers / outcome.seconds
                label = f"{context.workload.name} Serving, {title}, caches {'on' if caches else 'off'}"
                ratio = rate / max(peers.values()) if peers else None
                context.report.add(label, {"cubit": rate} | peers, "k/s", ratio, None if caches else SERVING)
                context.report.add("  p99", {"cubit": outcome.p99}, "ms", None)


def _run_a_night(server: Served, source: DailySource, night: int, rows: int) -> None:
    """Builds a new day, which no query asks for; then rebuilds and merges days that they all do."""

    def run(kind: str, first: date, days: int) -> None:
        server.run_job(kind, f"{first:%Y%m%d}000000", f"{first + days * DAY:%Y%m%d}000000")

    today = FIRST_DAY.replace(year=FIRST_DAY.year + 1) + night * DAY
    source.write_days(f"SELECT * REPLACE (DATE '{today}' AS event_date) FROM events LIMIT {rows}")
    run("BUILD", today, 1)
    pair = FIRST_DAY + (1 + 2 * (night % 180)) * DAY
    run("REFRESH", pair, 2)
    if night < 180:
        run("MERGE", pair, 2)


def run_soak(context: Context) -> None:
    seconds = context.seconds or 120
    source = DailySource(context, "source")
    source.write_days()
    cubit = context.new_cubit("daily", model=source.model, auto_merge=ONE_SEGMENT_A_DAY)
    cubit.measure("build")
    statements = interleave(QueryFile.read(context.workload.file("soak/queries.sql")).queries, 15)
    script = write_script(
        context.scratch / "script.jsonl", statements, cubit.answer(statements, raw_rows=True)
    )

    memory: list[int] = []
    with (
        closing(Served(cubit, context.scratch, Served.new_password(), caches=True)) as server,
        ThreadPoolExecutor(len(PROTOCOLS) + 1) as pool,
    ):
        each = SOAK_CONNECTIONS // len(PROTOCOLS)
        loads = {
            protocol: pool.submit(server.load, protocol, script, each, seconds) for protocol in PROTOCOLS
        }

        def run_nights() -> int:
            nights = 0
            while not any(load.done() for load in loads.values()):
                _run_a_night(server, source, nights, int(10_000 * context.workload.scale))
                nights += 1
            return nights

        nights = pool.submit(run_nights)
        while not any(load.done() for load in loads.values()):
            memory.append(server.memory())
            time.sleep(seconds / 120)
        print(f"  {nights.result()} rounds of a build, a refresh and a merge", flush=True)

    for protocol, load in loads.items():
        outcome = load.result()
        outcome.check()
        label = f"Soak, {PROTOCOLS[protocol]}: no error or wrong answer"
        context.report.add(label, {"cubit": outcome.answers / outcome.seconds}, "k/s", None)
        for name, figure in (("p50", outcome.p50), ("p99", outcome.p99), ("slowest", outcome.slowest)):
            context.report.add(f"  {name}", {"cubit": figure}, "ms", None)
    quarter = len(memory) // 4
    early, late = median(memory[quarter : 2 * quarter]), median(memory[-quarter:])
    context.report.add(
        "Soak, memory in last quarter, of second", {"cubit": late}, "MB", late / early, FLAT_MEMORY
    )
