"""What the suites ask of either peer."""

import os
from typing import Protocol

from bench.answers import Answer

THREADS = len(os.sched_getaffinity(0))


class Peer(Protocol):
    def create_table(self, name: str, select: str) -> int:
        """Stores the result of `select`, and returns the number of its rows."""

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
