"""A build from PostgreSQL, against the time that it takes just to COPY out the same columns."""

import re
from contextlib import closing
from statistics import median

import yaml

from bench.answers import check_answers
from bench.engines.postgresql import PostgreSql
from bench.query_file import QueryFile
from bench.report import Target
from bench.suites.context import Context
from bench.workload import read_yaml

TIME = Target(1.5, at_most=True)
RUNS = 3


def _load(context: Context, server: PostgreSql) -> list[str]:
    """Returns a COPY of each table's columns that the model or the cube names."""
    workload = context.workload
    named = re.findall(r"\w+", workload.star() + " " + workload.file("postgresql/cube.yaml").read_text())
    copies = []
    for table, path in workload.tables().items():
        used = [column for column in server.load(table, path) if column in named]
        copies.append(f"COPY {table} ({', '.join(used)}) TO STDOUT")
    return copies


def run_postgresql(context: Context) -> None:
    workload = context.workload
    statements = [query.sql for query in QueryFile.read(workload.file("postgresql/queries.sql")).queries]
    expected = context.new_cubit("postgresql", home="files").answer(statements, raw_rows=True)
    definition = read_yaml(workload.model)
    definition["tables"] = {table: {"source": "warehouse"} for table in workload.tables()}
    with closing(PostgreSql()) as server:
        definition["sources"] = {"warehouse": {"url": server.url}}
        copies = _load(context, server)
        for shape, partition in (("one segment", {}), ("monthly", {"partition": {"column": "lo_orderdate"}})):
            definition["models"]["star"] |= partition
            model = context.scratch / "model.yaml"
            model.write_text(yaml.safe_dump(definition))
            copy_seconds, build_seconds = [], []
            for run in range(RUNS):
                copy_seconds.append(server.run(*copies))
                cubit = context.new_cubit("postgresql", home=f"{shape} {run}", model=model)
                build_seconds.append(cubit.measure("build").seconds)
            check_answers("cubit", statements, cubit.answer(statements), expected)
            copy, build = median(copy_seconds), median(build_seconds)
            context.report.add(
                f"{workload.name} Build, {shape} (COPY: {copy:.2f} s)",
                {"cubit": build},
                "s",
                build / copy,
                TIME,
            )
