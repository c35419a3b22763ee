"""Build and Size: from Parquet to every cuboid on durable storage."""

import time
from contextlib import closing
from dataclasses import dataclass

from bench.answers import Answer, check_answers
from bench.engines.clickhouse_peer import ClickHousePeer
from bench.engines.duckdb_peer import DuckDbPeer
from bench.engines.peer import Peer
from bench.report import Target, speed_up
from bench.suites.context import Context
from bench.workload import Cube, Cuboid

SPEED = Target(3, 5)
SIZE = Target(0.7, 0.55, at_most=True)
MEMORY_BYTES = 2e9
WITHIN_MEMORY = Target(1, at_most=True)


@dataclass(frozen=True)
class PeerBuild:
    seconds: float
    size: int
    cells: int
    samples: list[Answer]


def _table(cube: Cube, cuboid: Cuboid) -> str:
    return f"cuboid_{cube.cuboids.index(cuboid)}"


def grouped(cuboid: Cuboid, totals: list[str], source: str) -> str:
    group_by = f" GROUP BY {', '.join(cuboid)}" if cuboid else ""
    return f"SELECT {', '.join([*cuboid, *totals])} FROM {source}{group_by}"


def sampled(cube: Cube) -> list[Cuboid]:
    """The cuboids whose cells are compared: the base, and those with at most one dimension."""
    return [cuboid for cuboid in cube.cuboids if len(cuboid) <= 1 or cuboid == cube.cuboids[0]]


def busiest_cells(select: str, cuboid: Cuboid) -> str:
    return f"{select} ORDER BY {', '.join([f'{len(cuboid) + 1} DESC', *cuboid])} LIMIT 1000"


def build_on_peer(peer: Peer, cube: Cube, star: str, decimals: list[bool]) -> PeerBuild:
    """Makes each table from its smallest parent, which is faster than GROUP BY CUBE."""
    cells: dict[Cuboid, int] = {}
    start = time.perf_counter()
    for cuboid in cube.cuboids:
        parents = [parent for parent in cells if set(cuboid) <= set(parent)]
        source = _table(cube, min(parents, key=cells.__getitem__)) if parents else star
        aggregates = [f"sum({source}.m{i})" for i in range(len(cube.measures))] if parents else cube.measures
        totals = [f"{peer.total(aggregate, decimals[i])} AS m{i}" for i, aggregate in enumerate(aggregates)]
        cells[cuboid] = peer.create_table(_table(cube, cuboid), grouped(cuboid, totals, source))
    peer.sync()
    seconds = time.perf_counter() - start
    samples = [busiest_cells(f"SELECT * FROM {_table(cube, cuboid)}", cuboid) for cuboid in sampled(cube)]
    return PeerBuild(seconds, peer.size(), sum(cells.values()), peer.answer(samples))


def _build_on_peers(context: Context, cube: Cube) -> dict[str, PeerBuild]:
    workload = context.workload
    with closing(DuckDbPeer(context.scratch / "cuboids.duckdb", workload)) as duckdb:
        decimals = [duckdb.is_decimal(measure) for measure in cube.measures]
        builds = {"DuckDB": build_on_peer(duckdb, cube, workload.star(), decimals)}
    with closing(ClickHousePeer(context.scratch / "clickhouse", workload)) as clickhouse:
        builds["ClickHouse"] = build_on_peer(clickhouse, cube, workload.star(), decimals)
    return builds


def run_build(context: Context) -> None:
    workload, report = context.workload, context.report
    cube = Cube.read(workload.file("build/cube.yaml"))
    samples = [
        busiest_cells(grouped(cuboid, cube.measures, workload.star()), cuboid) for cuboid in sampled(cube)
    ]
    for file in workload.tables().values():
        file.read_bytes()  # Every engine starts with the data in the page cache.

    peers = _build_on_peers(context, cube) if context.with_peers else {}
    if peers:
        print(f"  {len(cube.cuboids)} cuboids, {peers['DuckDB'].cells:,} cells")
        check_answers("ClickHouse", samples, peers["ClickHouse"].samples, peers["DuckDB"].samples)

    for options in ([], ["--memory", "2GB"]):
        cubit = context.new_cubit("build", home="bounded" if options else "home")
        cost = cubit.measure("build", *options)
        if peers:
            check_answers("cubit", samples, cubit.answer(samples), peers["DuckDB"].samples)
        label = " ".join([workload.name, "Build", *options])
        seconds = {"cubit": cost.seconds} | {engine: build.seconds for engine, build in peers.items()}
        report.add(label, seconds, "s", speed_up(seconds), SPEED)
        peak = {"cubit": float(cost.peak_bytes)}
        report.add(f"{label}, peak of 2 GB", peak, "MB", cost.peak_bytes / MEMORY_BYTES, WITHIN_MEMORY)
        if not options:
            sizes: dict[str, float] = {"cubit": cubit.size()} | {
                engine: build.size for engine, build in peers.items()
            }
            ratio = sizes["cubit"] / sizes["DuckDB"] if peers else None
            report.add(f"{workload.name} Size, of DuckDB's", sizes, "MB", ratio, SIZE)
