"""What a suite runs with."""

from dataclasses import dataclass
from pathlib import Path

import yaml

from bench.answers import check_answers
from bench.engines.cubit import CUBE, Cubit
from bench.query_file import QueryFile
from bench.report import Report
from bench.workload import Workload, read_yaml


@dataclass(frozen=True)
class Context:
    workload: Workload
    program: Path
    scratch: Path  # Empty at the start.
    with_peers: bool
    report: Report
    seconds: float | None  # How long a load lasts, if not as long as its suite says.
    cases: list[str] | None  # Those to run, if not all.

    def wants(self, case: str) -> bool:
        return self.cases is None or case in self.cases

    def new_cubit(
        self, folder: str, home: str = "home", model: Path | None = None, auto_merge: list[str] | None = None
    ) -> Cubit:
        """A home with the cube of one of the workload's folders applied, and not yet built."""
        cube = self.workload.file(f"{folder}/cube.yaml")
        if auto_merge:
            definition = read_yaml(cube)
            definition["cubes"][CUBE]["auto_merge"] = auto_merge
            cube = self.scratch / f"{home}.yaml"
            cube.write_text(yaml.safe_dump(definition))
        return Cubit(self.program, self.scratch / home, [model or self.workload.model, cube])

    def check_against_raw_rows(self, cubit: Cubit, folder: str) -> None:
        statements = [
            query.sql for query in QueryFile.read(self.workload.file(f"{folder}/queries.sql")).queries
        ]
        check_answers("cubit", statements, cubit.answer(statements), cubit.answer(statements, raw_rows=True))
