"""A PostgreSQL server of its own, with its default settings, as a source to build from."""

import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import duckdb


class PostgreSql:
    """It listens only on a socket in its private folder."""

    def __init__(self) -> None:
        self._programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self._folder = Path(tempfile.mkdtemp())
        self._user = "postgres" if os.geteuid() == 0 else None  # It refuses to run as root.
        if self._user:
            shutil.chown(self._folder, self._user)
        self.url = f"postgresql:///postgres?host={self._folder}&user=bench"
        self._control("initdb", "-o", "-U bench -A trust -E UTF8 --locale=C.UTF-8 --no-sync")
        self._control("start", "-l", "log", "-o", f"-k {self._folder} -h '' --fsync=off")

    def _control(self, *arguments: str) -> None:
        command = [str(self._programs / "pg_ctl"), "-D", str(self._folder), *arguments]
        subprocess.run(command, user=self._user, cwd=self._folder, check=True, stdout=subprocess.DEVNULL)

    def close(self) -> None:
        self._control("stop", "-m", "immediate")
        shutil.rmtree(self._folder)

    def run(self, *statements: str) -> float:
        """The seconds that psql took, with its output discarded."""
        command = [str(self._programs / "psql"), "-X", "-v", "ON_ERROR_STOP=1", self.url]
        start = time.perf_counter()
        subprocess.run(
            [*command, *(f"--command={sql}" for sql in statements)], check=True, stdout=subprocess.DEVNULL
        )
        return time.perf_counter() - start

    def load(self, table: str, parquet: Path) -> list[str]:
        """Returns the names of the columns."""
        rows = duckdb.read_parquet(str(parquet))
        text = self._folder / "rows.csv"
        rows.write_csv(str(text), header=False)
        columns = ", ".join(f"{name} {type_}" for name, type_ in zip(rows.columns, rows.types, strict=True))
        self.run(
            "BEGIN",
            f"CREATE TABLE {table} ({columns.replace('TINYINT', 'SMALLINT')})",
            f"COPY {table} FROM '{text}' (FORMAT csv, FREEZE)",
            "COMMIT",
            f"ANALYZE {table}",
        )
        text.unlink()
        return rows.columns
