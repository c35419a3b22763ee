"""DuckDB, in this process and through its command line."""

import itertools
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from pathlib import Path

import duckdb

from bench.answers import Answer
from bench.engines.cubit import time_program
from bench.engines.peer import THREADS, Until, literal
from bench.workload import Workload


class DuckDbPeer:
    """A new database file. The workload's tables are views of its Parquet, and `star` is their join."""

    def __init__(self, path: Path, workload: Workload) -> None:
        self._path = path
        self._connection = duckdb.connect(path, config={"threads": THREADS})
        self._connection.execute("SET enable_progress_bar = false")
        for name, file in workload.tables().items():
            self._connection.execute(f"CREATE VIEW {name} AS FROM read_parquet({literal(file)})")
        self._connection.execute(f"CREATE TEMP VIEW star AS FROM {workload.star()}")

    def close(self) -> None:
        self._connection.close()

    def execute(self, sql: str) -> None:
        self._connection.execute(sql)

    def create_table(self, name: str, select: str, key: Sequence[str] = ()) -> int:
        return int(self._connection.execute(f"CREATE TABLE {name} AS {select}").fetchall()[0][0])

    def total(self, expression: str, is_decimal: bool) -> str:
        # Sums come out 128 bits wide, which is slower to store and to add up again.
        return f"{expression}::{'DECIMAL(18, 2)' if is_decimal else 'BIGINT'}"

    def is_decimal(self, aggregate: str) -> bool:
        return self._connection.sql(f"SELECT {aggregate} FROM star").types[0].id == "decimal"

    def sync(self) -> None:
        self._connection.execute("CHECKPOINT")

    def size(self) -> int:
        return self._path.stat().st_size

    def export_tables(self, folder: Path) -> dict[str, Path]:
        names = self._connection.execute(
            "SELECT table_name FROM duckdb_tables() WHERE NOT temporary"
        ).fetchall()
        exported = {name: folder / f"{name}.parquet" for (name,) in names}
        for name, file in exported.items():
            self._connection.execute(f"COPY {name} TO {literal(file)}")
        return exported

    def answer(self, statements: list[str]) -> list[Answer]:
        return [self._run(sql) for sql in statements]

    def seconds(self, sql: str, until: Until) -> float:
        start = time.perf_counter()
        if until is Until.TEXT:
            self._connection.execute(f"COPY ({sql}) TO '/dev/null' (FORMAT csv, USE_TMP_FILE false)")
        elif until is Until.ALL_ROWS:
            self._connection.sql(sql).materialize()
        else:
            self._connection.execute(sql)
        return time.perf_counter() - start

    def time_one_query(self, sql: str) -> float:
        """Call `close` first. This runs the program itself, not the Python script that wraps it."""
        program = files("duckdb_cli") / "duckdb"
        return time_program([str(program), "-readonly", "-csv", str(self._path)], sql)

    def _run(self, sql: str) -> Answer:
        """The clock stops when the result is ready, before it is turned into Python objects."""
        start = time.perf_counter()
        result = self._connection.execute(sql)
        seconds = time.perf_counter() - start
        return Answer(result.fetchall(), seconds)


def queries_a_second(path: Path, statements: list[str], clients: int, threads: int, seconds: float) -> float:
    """With several clients in this process. Python runs none of a query, and no row is fetched."""
    with duckdb.connect(path, read_only=True, config={"threads": threads}) as connection:

        def keep_asking(end: float) -> int:
            cursor, count = connection.cursor(), 0
            for sql in itertools.cycle(statements):
                if time.perf_counter() >= end:
                    break
                cursor.execute(sql)
                count += 1
            return count

        for sql in statements:
            connection.execute(sql)
        with ThreadPoolExecutor(clients) as pool:
            return sum(pool.map(keep_asking, [time.perf_counter() + seconds] * clients)) / seconds
