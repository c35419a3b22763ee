"""What the suites ask of either peer."""

import os
from collections.abc import Sequence
from enum import Enum, auto
from typing import Protocol

from bench.answers import Answer

THREADS = len(os.sched_getaffinity(0))


class Until(Enum):
    """Where the clock of a query stops."""

    FIRST_ROWS = auto()  # Which, of a short result, are all.
    ALL_ROWS = auto()
    TEXT = auto()  # All rows, written as CSV.


class Peer(Protocol):
    def create_table(self, name: str, select: str, key: Sequence[str] = ()) -> int:
        """Stores the result of `select`, indexed by `key` if the peer has such, and counts its rows."""

    def total(self, expression: str, is_decimal: bool) -> str:
        """An aggregate as it is best stored."""

    def sync(self) -> None:
        """Makes every table durable."""

    def size(self) -> int:
        """Bytes on disk."""

    def answer(self, statements: list[str]) -> list[Answer]:
        """The times leave out what the Python client adds."""


def literal(text: object) -> str:
    return "'" + str(text).replace("'", "''") + "'"
