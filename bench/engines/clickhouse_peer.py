"""ClickHouse, in this process."""

import json
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

import duckdb
from chdb.session import Session

from bench.answers import Answer
from bench.engines.peer import THREADS, Until, literal
from bench.workload import Workload

SETTINGS = {
    "max_threads": THREADS,
    "max_insert_threads": THREADS,
    "use_query_cache": 0,
    "use_query_condition_cache": 0,
    "join_use_nulls": 1,
    "group_by_use_nulls": 1,
    "output_format_decimal_trailing_zeros": 1,
    "max_query_size": 10**7,
    "output_format_json_quote_64bit_integers": 0,
}
TYPES = {"INTEGER": "Int32", "BIGINT": "Int64", "VARCHAR": "String", "DATE": "Date", "TIMESTAMP": "DateTime"}
FEW_VALUES = 10_000  # Up to this many, ClickHouse's manual advises LowCardinality.


def _column_types(file: Path) -> dict[str, str]:
    """The tightest types for a Parquet file's columns: Nullable and plain String only where they must be."""
    with duckdb.connect() as connection:
        nullable = connection.sql(
            f"SELECT path_in_schema FROM parquet_metadata({literal(file)}) WHERE stats_null_count > 0"
        ).fetchall()
        head = connection.read_parquet(str(file)).limit(500_000)
        types = {}
        for name, sql_type in zip(head.columns, map(str, head.types), strict=True):
            chosen = TYPES.get(sql_type, sql_type)
            if (name,) in nullable:
                chosen = f"Nullable({chosen})"
            if (
                sql_type == "VARCHAR"
                and head.aggregate(f"count(DISTINCT {name})").fetchall()[0][0] <= FEW_VALUES
            ):
                chosen = f"LowCardinality({chosen})"
            types[name] = chosen
        return types


def _read_parquet(file: Path, types: dict[str, str]) -> str:
    structure = ", ".join(f"{name} {column_type}" for name, column_type in types.items())
    return f"SELECT * FROM file({literal(file)}, Parquet, {literal(structure)})"


class ClickHousePeer:
    """A new database, in which the workload's tables are views of its Parquet."""

    def __init__(self, folder: Path, workload: Workload) -> None:
        self._session = Session(str(folder))
        self._session.query("CREATE DATABASE bench")
        self._session.query("USE bench")
        for setting, value in SETTINGS.items():
            self._session.query(f"SET {setting} = {value}")
        for name, file in workload.tables().items():
            self._session.query(f"CREATE VIEW {name} AS {_read_parquet(file, _column_types(file))}")

    def close(self) -> None:
        self._session.close()

    def execute(self, script: str) -> None:
        self._session.query(script)

    def load_rollup(self, name: str, file: Path) -> None:
        """Makes a fully merged table, keyed by the columns whose names do not start with `total`."""
        types = _column_types(file)
        key = ", ".join(column for column in types if not column.startswith("total"))
        self._session.query(
            f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY ({key}) SETTINGS allow_nullable_key = 1 "
            f"AS {_read_parquet(file, types)}"
        )
        self._session.query(f"OPTIMIZE TABLE {name} FINAL")

    def create_table(self, name: str, select: str, key: Sequence[str] = ()) -> int:
        self._session.query(
            f"CREATE TABLE {name} ENGINE = MergeTree ORDER BY tuple({', '.join(key)}) "
            f"SETTINGS fsync_after_insert = 1, max_bytes_to_merge_at_max_space_in_pool = 0 AS {select}"
        )
        return self._number(f"SELECT count() FROM {name}")

    def total(self, expression: str, is_decimal: bool) -> str:
        return f"toDecimal64({expression}, 2)" if is_decimal else expression

    def sync(self) -> None:
        """Each insert has synced itself."""

    def size(self) -> int:
        return self._number("SELECT sum(bytes_on_disk) FROM system.parts WHERE active AND database = 'bench'")

    def answer(self, statements: list[str]) -> list[Answer]:
        """Times each by ClickHouse's own clock with its output discarded, then runs it again for the rows."""
        seconds = [self.seconds(sql, Until.ALL_ROWS) for sql in statements]
        return [Answer(self._rows(sql), elapsed) for sql, elapsed in zip(statements, seconds, strict=True)]

    def seconds(self, sql: str, until: Until) -> float:
        return float(self._session.query(sql, "CSV" if until is Until.TEXT else "Null").elapsed())

    def _rows(self, sql: str) -> list[list[object]]:
        lines = self._session.query(sql, "JSONCompactEachRow").bytes().splitlines()
        return list(json.loads(b"[" + b",".join(lines) + b"]", parse_float=Decimal))

    def _number(self, sql: str) -> int:
        return int(self._session.query(sql, "CSV").bytes())
