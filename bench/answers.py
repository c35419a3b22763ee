"""Answers, and whether two engines gave the same."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal

Row = Sequence[object]
Number = int | float | Decimal


@dataclass(frozen=True)
class Answer:
    rows: Sequence[Row]
    seconds: float


def check_answers(
    engine: str, statements: list[str], actual: list[Answer], expected: list[Answer], tolerance: float = 0
) -> None:
    """Ends the run unless `engine` gave the expected rows. Any order will do, as ORDER BY leaves ties."""
    for sql, got, wanted in zip(statements, actual, expected, strict=True):
        if len(got.rows) != len(wanted.rows):
            raise SystemExit(f"{engine} gave {len(got.rows)} rows, not {len(wanted.rows)}, for: {sql}")
        if _as_text(got.rows) == _as_text(wanted.rows):
            continue
        for row, wanted_row in zip(_sorted(got.rows), _sorted(wanted.rows), strict=True):
            if not all(_same(value, other, tolerance) for value, other in zip(row, wanted_row, strict=True)):
                raise SystemExit(f"{engine} gave {row}, not {wanted_row}, for: {sql}")


def _as_text(rows: Sequence[Row]) -> list[str]:
    """Most answers are spelled alike, and a million of them are compared much sooner so."""
    return sorted("\0".join(["\1" if value is None else str(value) for value in row]) for row in rows)


def _canonical(value: object) -> tuple[int, Decimal | str]:
    if value is None:
        return (0, "")
    if isinstance(value, Number):
        return (1, Decimal(value))
    return (2, str(value))


def _sorted(rows: Sequence[Row]) -> list[Row]:
    return sorted(rows, key=lambda row: [_canonical(value) for value in row])


def _same(value: object, expected: object, tolerance: float) -> bool:
    if _canonical(value) == _canonical(expected):
        return True
    if not isinstance(value, Number) or not isinstance(expected, Number):
        return False
    return math.isclose(value, expected, rel_tol=tolerance or (1e-9 if isinstance(expected, float) else 0))
