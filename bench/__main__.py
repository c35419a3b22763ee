"""The command line: python -m bench --help."""

import argparse
import shutil
from pathlib import Path

from bench.report import Report
from bench.suites.advise import run_advise
from bench.suites.build import run_build
from bench.suites.context import Context
from bench.suites.cubes import run_cubes
from bench.suites.daily import run_append, run_merge, run_year
from bench.suites.distinct import run_distinct
from bench.suites.growth import run_growth
from bench.suites.planner import run_planner
from bench.suites.postgresql import run_postgresql
from bench.suites.queries import run_query, run_rollup
from bench.suites.serving import run_serving, run_soak
from bench.suites.spark import run_spark
from bench.suites.spill import run_spill
from bench.suites.streaming import run_streaming
from bench.suites.text import run_text
from bench.suites.trajectory import run_trajectory
from bench.suites.width import run_fallback, run_width
from bench.workload import WORKLOADS, Workload

# Each runs on the workloads that have the folder named beside it.
SUITES = {
    "query": (run_query, "query"),
    "rollup": (run_rollup, "rollup"),
    "build": (run_build, "build"),
    "append": (run_append, "daily"),
    "year": (run_year, "daily"),
    "merge": (run_merge, "daily"),
    "spark": (run_spark, "build"),
    "spill": (run_spill, "spill"),
    "postgresql": (run_postgresql, "postgresql"),
    "distinct": (run_distinct, "integer-ids"),
    "serving": (run_serving, "query"),
    "soak": (run_soak, "soak"),
    "cubes": (run_cubes, "daily"),
    "streaming": (run_streaming, "streaming"),
    "text": (run_text, "formats"),
    "trajectory": (run_trajectory, "by-day"),
    "planner": (run_planner, "groups"),
    "width": (run_width, "width"),
    "fallback": (run_fallback, "width"),
    "growth": (run_growth, "width"),
    "advise": (run_advise, "advise"),
}


def _parse_arguments() -> argparse.Namespace:
    workloads = sorted((folder.name for folder in WORKLOADS.iterdir()), reverse=True)
    parser = argparse.ArgumentParser(
        prog="python -m bench", description="Runs cubit beside DuckDB and ClickHouse."
    )
    parser.add_argument("--workloads", nargs="+", choices=workloads, default=workloads)
    parser.add_argument(
        "--suites", nargs="+", choices=SUITES, default=["query", "rollup", "build", "distinct"]
    )
    parser.add_argument("--cases", nargs="+", help="of width, fallback and growth, by name (default: all)")
    parser.add_argument("--scale", type=float, default=10, help="10 is 60 million rows of SSB (default: 10)")
    parser.add_argument("--seconds", type=float, help="of each load (default: 10 for serving, 120 for soak)")
    parser.add_argument(
        "--only", choices=["cubit"], help="leave out the peers, and so the ratios and the checks"
    )
    parser.add_argument(
        "--cubit", type=Path, default="build/cubit", help="the program (default: %(default)s)"
    )
    parser.add_argument(
        "--data", type=Path, default="build/bench/data", help="kept between runs (default: %(default)s)"
    )
    parser.add_argument(
        "--work", type=Path, default="build/bench/work", help="cubes and tables (default: %(default)s)"
    )
    return parser.parse_args()


def main() -> None:
    arguments = _parse_arguments()
    report = Report()
    for name in arguments.workloads:
        suites = [suite for suite in arguments.suites if (WORKLOADS / name / SUITES[suite][1]).exists()]
        for suite in suites:
            workload = Workload.prepare(name, arguments.scale, arguments.data.resolve())
            run, _ = SUITES[suite]
            scratch = arguments.work.resolve() / f"{name}-{suite}"
            if scratch.exists():
                shutil.rmtree(scratch)
            scratch.mkdir(parents=True)
            report.print_heading()
            program = arguments.cubit.resolve()
            with_peers = arguments.only is None
            run(Context(workload, program, scratch, with_peers, report, arguments.seconds, arguments.cases))
    report.print_summary()


if __name__ == "__main__":
    main()
