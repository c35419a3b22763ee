"""The DuckDB that cubit embeds, by itself: what a query on raw rows would cost without cubit."""

import subprocess
from pathlib import Path

from bench.report import Target

FALLBACK = Target(1.1, at_most=True)


def plain_seconds(cubit: Path, views: dict[str, str], statements: list[str]) -> list[float]:
    """Times each statement, of one line, in one new process. `views` gives each table's SELECT."""
    setup = [f"CREATE VIEW {name} AS {select}" for name, select in views.items()]
    output = subprocess.check_output(
        [cubit.with_name("plain_duckdb")], input="\n".join(setup + statements), text=True
    )
    return [float(line) for line in output.splitlines()[len(setup) :]]
