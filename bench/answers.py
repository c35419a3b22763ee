"""Answers, and whether two engines gave the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

Row = Sequence[object]


@dataclass(frozen=True)
class Answer:
    rows: Sequence[Row]
    seconds: float


def check_answers(engine: str, statements: list[str], actual: list[Answer], expected: list[Answer]) -> None:
    """Ends the run unless `engine` gave DuckDB's rows. Any order will do, as ORDER BY leaves ties."""
    for sql, got, wanted in zip(statements, actual, expected, strict=True):
        if len(got.rows) != len(wanted.rows):
            raise SystemExit(f"{engine} gave {len(got.rows)} rows and DuckDB {len(wanted.rows)} for: {sql}")
        for row, wanted_row in zip(_sorted(got.rows), _sorted(wanted.rows), strict=True):
            if not all(_same(value, other) for value, other in zip(row, wanted_row, strict=True)):
                raise SystemExit(f"{engine} gave {row} and DuckDB {wanted_row} for: {sql}")


def _canonical(value: object) -> tuple[int, Decimal | str]:
    if value is None:
        return (0, "")
    if isinstance(value, int | float | Decimal):
        return (1, Decimal(value))
    return (2, str(value))


def _sorted(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: [_canonical(value) for value in row])


def _same(value: object, expected: object) -> bool:
    if isinstance(expected, float) and isinstance(value, int | Decimal):
        return math.isclose(value, expected, rel_tol=1e-9)
    return _canonical(value) == _canonical(expected)
