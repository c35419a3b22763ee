"""cubit, through its command line."""

import json
import subprocess
import time
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import Any

from bench.answers import Answer

CUBE = "bench"


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int


def run_program(command: list[str]) -> tuple[str, float]:
    """What the program printed, and the seconds from its start to its exit."""
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
    return done.stdout, seconds


def time_program(command: list[str], statement: str) -> float:
    """From its start to its exit, reading `statement` and with its output discarded."""
    start = time.perf_counter()
    subprocess.run(command, input=statement, stdout=subprocess.DEVNULL, text=True, check=True)
    return time.perf_counter() - start


class Cubit:
    """A new home with the given YAML files applied."""

    def __init__(self, program: Path, home: Path, definitions: list[Path], cube: str = CUBE) -> None:
        self._cube = cube
        self._home = home
        self.command = [str(program), "--home", str(home)]
        for path in definitions:
            self.run("apply", str(path))

    def run(self, *arguments: str) -> tuple[str, float]:
        return run_program([*self.command, *arguments])

    def measure(self, verb: str, *options: str) -> Cost:
        """Runs a command such as `build` on the cube."""
        return self.cost(verb, self._cube, *options)

    def cost(self, *arguments: str) -> Cost:
        # A child of this process would report the peers' memory as its own peak; one of `time` does not.
        peak = self._home.with_suffix(".peak")
        _, seconds = run_program(["time", "-f", "%M", "-o", str(peak), *self.command, *arguments])
        return Cost(seconds, int(peak.read_text()) * 1024)

    def time_build(self, *options: str) -> float:
        """Without the start of the process, which a peer in this one does not have either."""
        return float(json.loads(self.run("build", self._cube, "--format", "json", *options)[0])[0]["seconds"])

    def segments(self) -> Any:
        return json.loads(self.run("segments", self._cube, "--format", "json")[0])

    def size(self) -> int:
        """Of everything in the home: segments, dictionaries and the metastore."""
        return sum(path.stat().st_size for path in self._home.rglob("*") if path.is_file())

    def answer(self, statements: list[str], raw_rows: bool = False, may_miss: bool = False) -> list[Answer]:
        """Runs them in one process. Unless `raw_rows` or `may_miss`, any that no cube answers fails."""
        route = ["--no-cube"] if raw_rows else [] if may_miss else ["--no-pushdown"]
        lines = self._run_script(statements, route)
        results = [json.loads(line, parse_float=Decimal) for line in lines]
        return [Answer(result["rows"], float(result["elapsed_us"]) / 1e6) for result in results]

    def seconds(self, statements: list[str], may_miss: bool = False) -> list[float]:
        """The times that `answer` gives, without the cost of reading long results."""
        lines = self._run_script(statements, [] if may_miss else ["--no-pushdown"])
        return [float(line.rpartition('"elapsed_us":')[2].rstrip("}")) / 1e6 for line in lines]

    def _run_script(self, statements: list[str], options: list[str]) -> list[str]:
        script = self._home.with_suffix(".sql")
        script.write_text("".join(f"{sql};\n" for sql in statements))
        output, _ = self.run(
            "sql", "--file", str(script), "--format", "json", "--timer", "--no-cache", *options
        )
        return output.splitlines()

    def time_one_query(self, sql: str, may_miss: bool = False) -> float:
        route = [] if may_miss else ["--no-pushdown"]
        return time_program([*self.command, "sql", "--format", "csv", *route], sql)
