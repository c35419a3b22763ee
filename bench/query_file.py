"""Files of named SQL statements, which any SQL shell can also run as they are.

`-- name: N` starts a query. `-- vary: a | b | c` makes successive runs put a, b, c, a, ... where it has `a`.
"""

import re
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Query:
    name: str
    sql: str
    variations: list[list[str]]

    def for_run(self, run: int) -> str:
        if not self.variations:
            return self.sql
        chosen = {choices[0]: choices[run % len(choices)] for choices in self.variations}
        return re.sub("|".join(map(re.escape, chosen)), lambda found: chosen[found[0]], self.sql)


@dataclass(frozen=True)
class QueryFile:
    setup: str  # Whatever comes before the first query.
    queries: list[Query]

    @staticmethod
    def read(path: Path) -> "QueryFile":
        setup, *sections = path.read_text().split("-- name: ")
        return QueryFile(setup, [_parse_query(section) for section in sections])

    def varied_like(self, other: "QueryFile") -> list[Query]:
        """These queries in the order of `other`'s, and with their variations."""
        by_name = {query.name: query.sql for query in self.queries}
        return [Query(query.name, by_name[query.name], query.variations) for query in other.queries]


def _parse_query(section: str) -> Query:
    name, *lines = section.splitlines()
    variations = [
        line.removeprefix("-- vary: ").split(" | ") for line in lines if line.startswith("-- vary: ")
    ]
    sql = " ".join(line for line in lines if not line.startswith("--")).strip().removesuffix(";")
    return Query(name, sql, variations)


def interleave(queries: list[Query], runs: int) -> list[str]:
    """Every query once, `runs` times over, so that none follows itself."""
    return [query.for_run(run) for run in range(runs) for query in queries]
