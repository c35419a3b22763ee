"""Builds and queries of raw rows, where the rows are in CSV or JSON Lines files."""

import statistics
from contextlib import closing
from pathlib import Path

import yaml

from bench.answers import check_answers
from bench.engines.clickhouse_peer import ClickHousePeer
from bench.engines.cubit import Cubit
from bench.engines.duckdb_peer import DuckDbPeer
from bench.engines.peer import literal
from bench.engines.plain_duckdb import FALLBACK, plain_seconds
from bench.query_file import QueryFile, interleave
from bench.report import Target, speed_up
from bench.suites.build import PeerBuild, build_on_peer, busiest_cells, grouped, sampled
from bench.suites.context import Context
from bench.workload import Cube, read_yaml

BUILD = Target(1)
RUNS = 3
FILES = ["plain.csv", "quoted.csv", "gzip.csv.gz", "lines.jsonl"]

# The peers are told the types, DuckDB's and ClickHouse's, so that they spend no time on guessing.
COLUMNS = {
    "id": ("BIGINT", "Int64"),
    "day": ("DATE", "Date"),
    "placed": ("TIMESTAMP", "DateTime"),
    "channel": ("VARCHAR", "String"),
    "country": ("VARCHAR", "String"),
    "category": ("VARCHAR", "String"),
    "customer": ("VARCHAR", "String"),
    "quantity": ("BIGINT", "Int64"),
    "amount": ("DECIMAL(12,2)", "Decimal(12,2)"),
    "weight": ("DOUBLE", "Float64"),
    "note": ("VARCHAR", "Nullable(String)"),
}


def _duckdb_select(file: Path) -> str:
    columns = {name: types[0] for name, types in COLUMNS.items()}
    if file.suffix == ".jsonl":
        return f"FROM read_json({literal(file)}, format = 'newline_delimited', columns = {columns})"
    dialect = """auto_detect = false, header = true, quote = '"', escape = '"'"""
    return f"FROM read_csv({literal(file)}, {dialect}, columns = {columns})"


def _clickhouse_select(file: Path) -> str:
    structure = ", ".join(f"{name} {types[1]}" for name, types in COLUMNS.items())
    kind = "JSONEachRow" if file.suffix == ".jsonl" else "CSVWithNames"
    return f"SELECT * FROM file({literal(file)}, {kind}, {literal(structure)})"


def _model_of(context: Context, file: Path) -> Path:
    definition = read_yaml(context.workload.model)
    definition["tables"]["orders"]["path"] = str(file)
    model = context.scratch / f"{file.name}.yaml"
    model.write_text(yaml.safe_dump(definition))
    return model


def _build_on_peers(context: Context, cube: Cube, file: Path) -> dict[str, PeerBuild]:
    with closing(DuckDbPeer(context.scratch / f"{file.name}.duckdb", context.workload)) as duckdb:
        decimals = [duckdb.is_decimal(measure) for measure in cube.measures]
        duckdb.execute(f"CREATE TEMP VIEW texts AS {_duckdb_select(file)}")
        builds = {"DuckDB": build_on_peer(duckdb, cube, "texts", decimals)}
    with closing(ClickHousePeer(context.scratch / f"{file.name}.clickhouse", context.workload)) as clickhouse:
        clickhouse.execute(f"CREATE VIEW texts AS {_clickhouse_select(file)}")
        builds["ClickHouse"] = build_on_peer(clickhouse, cube, "texts", decimals)
    return builds


def _time_build(context: Context, cubit: Cubit, file: Path) -> None:
    cube = Cube.read(context.workload.file("formats/cube.yaml"))
    samples = [busiest_cells(grouped(cuboid, cube.measures, "orders"), cuboid) for cuboid in sampled(cube)]
    peers = _build_on_peers(context, cube, file) if context.with_peers else {}
    seconds = {"cubit": cubit.measure("build").seconds} | {name: peer.seconds for name, peer in peers.items()}
    if peers:
        check_answers("ClickHouse", samples, peers["ClickHouse"].samples, peers["DuckDB"].samples)
        check_answers("cubit", samples, cubit.answer(samples), peers["DuckDB"].samples)
    context.report.add(f"{file.name} Build", seconds, "s", speed_up(seconds), BUILD)


def _time_fallbacks(context: Context, cubit: Cubit, file: Path) -> None:
    queries = QueryFile.read(context.workload.file("formats/queries.sql")).queries
    statements = interleave(queries, RUNS)
    answers = cubit.answer(statements, raw_rows=True)
    times = {"cubit": [answer.seconds for answer in answers]}
    if context.with_peers:
        times["DuckDB"] = plain_seconds(context.program, {"orders": _duckdb_select(file)}, statements)
        once = statements[: len(queries)]
        # The peer reads the same rows from Parquet.
        with closing(DuckDbPeer(context.scratch / f"{file.name}-answers.duckdb", context.workload)) as duckdb:
            check_answers("cubit", once, answers[: len(once)], duckdb.answer(once))
    for index, query in enumerate(queries):
        seconds = {engine: statistics.median(runs[index :: len(queries)]) for engine, runs in times.items()}
        ratio = seconds["cubit"] / seconds["DuckDB"] if context.with_peers else None
        context.report.add(f"{file.name} {query.name}, of DuckDB 1.4's", seconds, "ms", ratio, FALLBACK)


def run_text(context: Context) -> None:
    for name in FILES:
        file = context.workload.data / name
        # Applying it reads the whole file, so every engine finds that in the page cache.
        cubit = context.new_cubit("formats", home=file.name.replace(".", "-"), model=_model_of(context, file))
        _time_build(context, cubit, file)
        _time_fallbacks(context, cubit, file)
