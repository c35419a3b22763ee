"""Cubes that are built by day: adding a day, querying a year of them, and merging."""

import shutil
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from statistics import median

import duckdb

from bench.engines.cubit import Cubit
from bench.engines.peer import literal
from bench.query_file import QueryFile, interleave
from bench.report import Target
from bench.suites.context import Context
from bench.suites.queries import QUERY, Comparison

APPEND = Target(1.2, at_most=True)
MICROSECONDS_A_SEGMENT = Target(5, at_most=True)
MERGE = Target(3)
ONE_SEGMENT_A_DAY = ["1d"]  # As `auto_merge`, it makes one build cut its backfill into days.


class DailySource:
    """A folder with the daily model and the lookups, and no events yet."""

    def __init__(self, context: Context, name: str) -> None:
        self._tables = context.workload.tables()
        self._folder = context.scratch / name
        self.events = self._folder / "events"
        self.events.mkdir(parents=True)
        self.model = Path(shutil.copy(context.workload.file("daily/model.yaml"), self._folder))
        for lookup in ("products", "stores"):
            shutil.copy(self._tables[lookup], self._folder)

    def write_days(self, select: str = "FROM events") -> None:
        self._run(
            f"COPY ({select}) TO {literal(self.events)} (FORMAT parquet, PARTITION_BY event_date, APPEND)"
        )

    def add_products(self, day: date) -> None:
        """Adds a thousand keys to the lookup, and a sale of each on `day`."""
        products = literal(self._folder / "products.parquet")
        sku = f"'NEW-{day}-' || row_number() OVER ()"
        self._run(
            f"CREATE TABLE grown AS FROM {products} UNION ALL "
            f"SELECT * REPLACE ({sku} AS sku) FROM (FROM {products} LIMIT 1000); COPY grown TO {products}"
        )
        self.write_days(
            f"SELECT * REPLACE (DATE '{day}' AS event_date, {sku} AS product_sku) FROM events LIMIT 1000"
        )

    def _run(self, sql: str) -> None:
        with duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            connection.execute(f"CREATE VIEW events AS FROM {literal(self._tables['events'])}; {sql}")


@dataclass
class History:
    """A cube with one small segment for each past day."""

    source: DailySource
    cubit: Cubit
    today: date

    @staticmethod
    def build(context: Context, days: int) -> "History":
        source, today = DailySource(context, f"source{days}"), date(2025, 1, 1)
        source.write_days(
            f"SELECT * REPLACE (DATE '{today}' - (1 + row_number() OVER () % {days})::INT AS event_date) "
            f"FROM (FROM events LIMIT {days * 1000}) ORDER BY event_date"
        )
        cubit = context.new_cubit("daily", f"home{days}", source.model, ONE_SEGMENT_A_DAY)
        cubit.measure("build")
        if len(cubit.segments()) != days:
            raise SystemExit(f"{days} days made {len(cubit.segments())} segments.")
        return History(source, cubit, today)

    def add_day(self, rows: int, new_keys: bool) -> float:
        self.source.write_days(
            f"SELECT * REPLACE (DATE '{self.today}' AS event_date) FROM events LIMIT {rows}"
        )
        if new_keys:
            self.source.add_products(self.today)
        self.today += timedelta(days=1)
        return self.cubit.measure("build").seconds


def run_append(context: Context) -> None:
    short, long = History.build(context, 10), History.build(context, 1000)
    rows = int(500_000 * context.workload.scale)
    for new_keys in (False, True):
        times = [(short.add_day(rows, new_keys), long.add_day(rows, new_keys)) for _ in range(9)]
        to_short, to_long = (median(column) for column in zip(*times, strict=True))
        context.report.add(f"  {rows:,} rows to 10 segments", {"cubit": to_short}, "s", None)
        label = f"Adding a day to 1,000, of to 10{', new keys' if new_keys else ''}"
        context.report.add(label, {"cubit": to_long}, "s", to_long / to_short, APPEND)
    context.check_against_raw_rows(long.cubit, "daily")


def run_year(context: Context) -> None:
    """The Query suite on what a year of nightly builds leaves."""
    source = DailySource(context, "source")
    source.write_days()
    waiting = source.events.rename(context.scratch / "waiting")
    source.events.mkdir()
    first, *later = sorted(waiting.iterdir())
    first.rename(source.events / first.name)
    cubit = context.new_cubit("query", model=source.model, auto_merge=["7d", "28d"])
    seconds = cubit.measure("build").seconds
    for day in later:
        day.rename(source.events / day.name)
        seconds += cubit.measure("build").seconds
    label = f"  {len(later) + 1} builds, leaving {len(cubit.segments())} segments"
    context.report.add(label, {"cubit": seconds}, "s", None)
    Comparison(context, QUERY).report_queries(cubit, "Query by day")


def _small_query_seconds(context: Context, cubit: Cubit) -> float:
    small = QueryFile.read(context.workload.file("daily/queries.sql")).queries[:1]
    return median(answer.seconds for answer in cubit.answer(interleave(small, 100)))


def _report_merge(context: Context, cubit: Cubit, what: str) -> None:
    segments = len(cubit.segments())
    merge = cubit.measure("merge").seconds
    context.check_against_raw_rows(cubit, "daily")
    rebuild = cubit.measure("refresh").seconds
    context.report.add(f"  rebuilding the {what}", {"cubit": rebuild}, "s", None)
    context.report.add(
        f"Merging {segments} segments of the {what}", {"cubit": merge}, "s", rebuild / merge, MERGE
    )


def run_merge(context: Context) -> None:
    source = DailySource(context, "source")
    source.write_days()

    small = context.new_cubit("daily", "small", source.model, ONE_SEGMENT_A_DAY)
    small.measure("build")
    segments, unmerged = len(small.segments()), _small_query_seconds(context, small)
    _report_merge(context, small, "small cube")
    each = (unmerged - _small_query_seconds(context, small)) / (segments - 1)
    context.report.add(
        "A small query's us for each segment", {"cubit": each}, "us", each * 1e6, MICROSECONDS_A_SEGMENT
    )

    large = context.new_cubit("build", "large", source.model)
    large.measure("build")
    _report_merge(context, large, "Build cube")
