"""Small runs of the benchmark's `advise` suite: from files and queries to cubes, with no model written."""

import contextlib
import json
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest
from harness import ROOT

WORKLOADS = ROOT / "bench/workloads"


def answers(home, queries, *options):
    output = home.run("sql", "--file", queries, "--format", "json", *options).stdout
    return [json.loads(line) for line in output.splitlines()]


def served_by_advice(home, workload):
    """Builds the advice, checks each answer and verdict, and gives how many queries come from cubes."""
    queries = WORKLOADS / workload / "advise/queries.sql"
    tables = sorted(home.folder.glob("*.parquet"))
    advice = json.loads(
        home.run("advise", "--table", *tables, "--queries", queries, "--format", "json").stdout
    )
    home.apply(advice["yaml"])
    home.run("build", "--all")
    both = zip(advice["queries"], answers(home, queries), answers(home, queries, "--no-cube"), strict=True)
    for verdict, answer, raw in both:
        for row, raw_row in zip(sorted(answer["rows"]), sorted(raw["rows"]), strict=True):
            close = [
                pytest.approx(value, rel=1e-12) if isinstance(value, float) else value for value in raw_row
            ]
            assert row == close, verdict["origin"]
        assert (answer["route"] == "cube") == verdict["served"], verdict
    return sum(verdict["served"] for verdict in advice["queries"])


def test_all_ssb_queries_come_from_advised_cubes(home):
    with contextlib.chdir(home.folder), duckdb.connect() as connection:
        connection.execute("SET VARIABLE scale = 0.02;" + (WORKLOADS / "ssb/generate.sql").read_text())
    assert served_by_advice(home, "ssb") == 13


def test_most_tpch_queries_come_from_advised_cubes(home):
    generator = Path(sys.executable).with_name("tpchgen-cli")
    subprocess.run([generator, "parquet", "-q", "-s", "0.01", "-o", home.folder], check=True)
    assert served_by_advice(home, "tpch") >= 18
