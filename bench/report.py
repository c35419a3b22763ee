"""Prints each measurement as it comes, and at the end those that have a target."""

from dataclasses import dataclass, field

ENGINES = ("cubit", "DuckDB", "ClickHouse")


@dataclass(frozen=True)
class Target:
    required: float
    goal: float | None = None
    at_most: bool = False

    def verdict(self, value: float) -> str:
        def reaches(bound: float) -> bool:
            return value <= bound if self.at_most else value >= bound

        if self.goal is not None and reaches(self.goal):
            return "goal"
        return "met" if reaches(self.required) else "MISSED"


def speed_up(seconds: dict[str, float]) -> float | None:
    """How many times faster cubit was than the faster peer, if any ran."""
    peers = [value for engine, value in seconds.items() if engine != "cubit"]
    return min(peers) / seconds["cubit"] if peers else None


def _line(label: str, cells: list[str]) -> str:
    return (f"{label:<46}" + "".join(f"{cell:>13}" for cell in cells)).rstrip()


@dataclass
class Report:
    _summary: list[str] = field(default_factory=list)

    def add(
        self,
        label: str,
        figures: dict[str, float],
        unit: str,
        ratio: float | None,
        target: Target | None = None,
    ) -> None:
        """`figures` are in seconds, bytes or a number a second, by engine; they are shown in `unit`."""
        scale = {"s": 1, "ms": 1e3, "us": 1e6, "MB": 1e-6, "k/s": 1e-3}[unit]
        cells = [f"{figures[engine] * scale:,.3f} {unit}" if engine in figures else "" for engine in ENGINES]
        if ratio is not None:
            cells.append(f"{ratio:.2f}")
            if target:
                sign = "<=" if target.at_most else ">="
                goal = "" if target.goal is None else f"{sign} {target.goal:g}"
                cells += [f"{sign} {target.required:g}", goal, target.verdict(ratio)]
        line = _line(label, cells)
        print(line, flush=True)
        if target:
            self._summary.append(line)

    @staticmethod
    def print_heading() -> None:
        print("\n" + _line("", [*ENGINES, "ratio", "required", "goal"]), flush=True)

    def print_summary(self) -> None:
        self.print_heading()
        print("\n".join(self._summary))
