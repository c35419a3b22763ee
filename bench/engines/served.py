"""cubit as a server, and the load generator."""

import base64
import json
import os
import re
import secrets
import subprocess
import time
import urllib.request
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bench.answers import Answer
from bench.engines.cubit import CUBE, Cubit

PROJECT = "bench"
PROTOCOLS = {"kylin": "Kylin's API", "api": "cubit's API", "postgresql": "PostgreSQL"}


@dataclass(frozen=True)
class Outcome:
    """What the load generator saw. Times are in seconds."""

    answers: int
    seconds: float
    errors: int
    wrong: int
    p50: float
    p99: float
    slowest: float
    first_problem: str

    def check(self) -> None:
        if self.errors or self.wrong or not self.answers:
            raise SystemExit(f"{self.errors} errors and {self.wrong} wrong answers. {self.first_problem}")


def write_script(path: Path, statements: list[str], answers: list[Answer]) -> Path:
    with path.open("w") as script:
        for sql, answer in zip(statements, answers, strict=True):
            rows = [[None if cell is None else str(cell) for cell in row] for row in answer.rows]
            print(json.dumps({"sql": sql, "rows": rows}), file=script)
    return path


class Served:
    """Serves a home on free loopback ports until it is closed."""

    def __init__(self, cubit: Cubit, scratch: Path, password: str, caches: bool) -> None:
        self._password = password
        self._generator = Path(cubit.command[0]).with_name("cubit_load")
        configuration = scratch / "server.yaml"
        settings = {"log": {"file": "server.log"}} | ({} if caches else {"cache": {"memory": "0"}})
        configuration.write_text(json.dumps(settings))
        self._process = subprocess.Popen(
            [*cubit.command, "serve", "--config", str(configuration), "--port", "0", "--pg-port", "0"],
            env=os.environ | {"CUBIT_ADMIN_PASSWORD": password},
            stdout=subprocess.PIPE,
            text=True,
        )
        assert self._process.stdout
        ports = re.findall(r":(\d+)", self._process.stdout.readline())
        if len(ports) != 2:
            self.close()
            raise SystemExit("The server did not start.")
        self._http_port, self._postgresql_port = ports

    @staticmethod
    def new_password() -> str:
        return secrets.token_hex() + "-A1"

    def close(self) -> None:
        self._process.terminate()
        self._process.wait()

    def load(self, protocol: str, script: Path, connections: int, seconds: float) -> Outcome:
        port = self._postgresql_port if protocol == "postgresql" else self._http_port
        words = [self._generator, protocol, port, "ADMIN", PROJECT, script, connections, seconds]
        output = subprocess.check_output(
            [str(word) for word in words], env=os.environ | {"CUBIT_PASSWORD": self._password}
        )
        return Outcome(**json.loads(output))

    def memory(self) -> int:
        """Resident bytes, apart from mapped files."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(re.findall(r"RssAnon:\s+(\d+)", status)[0]) * 1024

    def run_job(self, kind: str, start: str, end: str) -> None:
        job = self._call(
            "PUT", f"cubes/{CUBE}/build", {"buildType": kind, "startTime": start, "endTime": end}
        )
        while job["job_status"] in ("NEW", "PENDING", "RUNNING"):
            time.sleep(0.05)
            job = self._call("GET", f"jobs/{job['uuid']}")
        if job["job_status"] != "FINISHED":
            raise SystemExit(f"A job did not finish: {job}")

    def _call(self, method: str, path: str, body: object = None) -> Any:
        credentials = base64.b64encode(f"ADMIN:{self._password}".encode()).decode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self._http_port}/kylin/api/{path}",
            data=None if body is None else json.dumps(body).encode(),
            headers={"Authorization": f"Basic {credentials}"},
            method=method,
        )
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
            return json.load(reply)
