"""The fraud example on a real broker: the rate of a build, and the delay until a message is in an answer."""

import base64
import contextlib
import json
import os
import re
import secrets
import shutil
import socket
import statistics
import subprocess
import threading
import time
from collections.abc import Iterator
from http.client import HTTPConnection
from pathlib import Path

import duckdb
from confluent_kafka import Producer

from bench.engines.cubit import Cubit
from bench.report import Target
from bench.suites.context import Context
from bench.workload import WORKLOADS, read_yaml

RULES = 350
MESSAGES_A_SECOND = 2000
SECONDS = 20  # Of the steady stream.
BY_RULE = "SELECT rule, count(*), sum(value), max(value) FROM checks GROUP BY rule ORDER BY rule"


def _free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


@contextlib.contextmanager
def _running(command: list[str], log: Path, ready: str) -> Iterator[re.Match[str]]:
    """Runs a server for the length of the block, which starts once its output matches `ready`."""
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as process:
        try:
            while not (found := re.search(ready, log.read_text())):
                if process.poll() is not None:
                    raise SystemExit(f"{command[0]} ended:\n{log.read_text()}")
                time.sleep(0.1)
            yield found
        finally:
            process.kill()


def _expected_answer(context: Context) -> list[list[object]]:
    transform = read_yaml(context.workload.model)["tables"]["checks"]["transform"]
    inputs = "messages AS (SELECT *, 0 AS minute_start FROM 'payments.jsonl'), rules AS (FROM 'rules.csv')"
    with contextlib.chdir(context.workload.data), duckdb.connect() as connection:
        rows = connection.execute(f"WITH {inputs}, checks AS ({transform}) {BY_RULE}").fetchall()
    return [list(row) for row in rows]


def _measure_rates(context: Context, homes: dict[str, Cubit], messages: int) -> None:
    expected = _expected_answer(context) if context.with_peers else None
    for name, cubit in homes.items():
        cost = cubit.measure("build")
        if expected and cubit.answer([BY_RULE])[0].rows != expected:
            raise SystemExit(f"With the {name}, cubit's answer differs from DuckDB's.")
        rate = messages * RULES / cost.seconds / 1e6
        label = f"Streaming, {name} (million rows/s)"
        context.report.add(label, {"cubit": cost.seconds}, "s", rate, Target(2, 7))
        context.report.add("  peak memory", {"cubit": cost.peak_bytes}, "MB", None)


def _measure_delays(port: int, password: str, producer: Producer, messages: list[bytes]) -> list[float]:
    """For each message, the seconds from its sending until an answer counts as many as had been sent."""
    connection = HTTPConnection("127.0.0.1", port)
    credentials = base64.b64encode(f"ADMIN:{password}".encode()).decode()
    headers = {"Authorization": f"Basic {credentials}", "Content-Type": "application/json"}

    def counted() -> int:
        connection.request("POST", "/api/query", json.dumps({"sql": "SELECT count(*) FROM checks"}), headers)
        return int(json.load(connection.getresponse())["rows"][0][0]) // RULES

    def send() -> None:
        start = time.perf_counter()
        for number, message in enumerate(messages):
            if number % 10 == 0:
                time.sleep(max(0.0, start + number / MESSAGES_A_SECOND - time.perf_counter()))
            sent.append(time.perf_counter())
            producer.produce("payments", message)
        producer.flush()

    sent: list[float] = []
    delays: list[float] = []
    before = counted()
    threading.Thread(target=send, daemon=True).start()
    deadline = time.perf_counter() + 10 * SECONDS
    while len(delays) < len(messages):
        seen, now = counted() - before, time.perf_counter()
        delays += [now - moment for moment in sent[len(delays) : seen]]
        if now > deadline:
            raise SystemExit("The server does not keep up with the stream.")
        time.sleep(0.02)
    return delays


def run_streaming(context: Context) -> None:
    scratch, workload = context.scratch, context.workload
    messages = (workload.data / "payments.jsonl").read_bytes().splitlines()
    shutil.copy(context.program.with_name("libfraud_rules.so"), scratch)
    plugin = Path(shutil.copy(workload.file("streaming/plugin.yaml"), scratch))
    port, password = _free_port(), secrets.token_hex() + "-A1"
    os.environ |= {"KAFKA_BROKERS": f"127.0.0.1:{port}", "CUBIT_ADMIN_PASSWORD": password}
    homes = {
        "SQL transform": Cubit(context.program, scratch / "sql", [workload.model], cube="alerts"),
        "plug-in": Cubit(context.program, scratch / "plugin", [workload.model, plugin], cube="alerts"),
    }
    broker = [str(WORKLOADS.parents[1] / "scripts/kafka/run-broker"), str(scratch / "broker")]
    with _running([*broker, str(port), str(_free_port()), "num.partitions=4"], scratch / "broker.log", ""):
        producer = Producer({"bootstrap.servers": f"127.0.0.1:{port}", "log_level": 0})
        producer.list_topics("payments", timeout=120)
        for number, message in enumerate(messages):
            producer.produce("payments", message, partition=number % 4)
            if number % 50_000 == 0:
                producer.flush()
        producer.flush()
        _measure_rates(context, homes, len(messages))
        serve = [
            str(context.program),
            "--home",
            str(scratch / "sql"),
            "serve",
            "--port",
            "0",
            "--pg-port",
            "0",
        ]
        with _running(serve, scratch / "server.log", r"Listening on http://\S+:(\d+)\s") as found:
            stream = messages[: MESSAGES_A_SECOND * SECONDS]
            delays = _measure_delays(int(found[1]), password, producer, stream)
    slowest = statistics.quantiles(delays, n=100)[-1]
    label = f"Delay at {MESSAGES_A_SECOND:,} messages/s, p99"
    context.report.add(label, {"cubit": slowest}, "s", slowest, Target(2, at_most=True))
    context.report.add("  median", {"cubit": statistics.median(delays)}, "s", None)
