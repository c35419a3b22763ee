"""What a suite runs with."""

from dataclasses import dataclass
from pathlib import Path

from bench.engines.cubit import Cubit
from bench.report import Report
from bench.workload import Workload


@dataclass(frozen=True)
class Context:
    workload: Workload
    program: Path
    scratch: Path  # Empty at the start.
    with_peers: bool
    report: Report

    def new_cubit(self, suite: str, home: str = "home") -> Cubit:
        """A home with the suite's cube applied, and not yet built."""
        definitions = [self.workload.model, self.workload.file(f"{suite}/cube.yaml")]
        return Cubit(self.program, self.scratch / home, definitions)
