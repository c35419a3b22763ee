"""The metastore in a real PostgreSQL, and several nodes that share it while things go wrong."""

import json
import os
import shutil
import signal
import subprocess
import tempfile
import threading
from pathlib import Path

import pytest
import requests
import sales
from harness import BUILD, ROOT, free_port, install, wait_until

PROGRAMS = Path("/usr/lib/postgresql/15/bin")


class Postgresql:
    """PostgreSQL refuses to run as root, and so needs a folder that another user can reach."""

    def __init__(self, folder, children):
        self.children = children
        self.port = free_port()
        self.options = {"cwd": folder}
        if os.geteuid() == 0:
            shutil.chown(folder, "postgres")
            self.options["user"] = "postgres"
        # This locale would not sort text as SQLite does.
        create = (
            "-D data -U cubit -A trust -E UTF8 --no-sync --locale C --locale-provider icu --icu-locale en"
        )
        subprocess.run(
            [PROGRAMS / "initdb", *create.split()], check=True, capture_output=True, **self.options
        )
        self.start()

    def start(self):
        settings = f"-D data -p {self.port} -h 127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self.child = self.children.start([PROGRAMS / "postgres", *settings.split()], **self.options)
        self.child.wait_for(lambda: "ready to accept connections" in self.child.output(), "PostgreSQL")

    def stop(self):
        self.child.process.send_signal(signal.SIGINT)
        self.child.process.wait(30)

    def new_database(self, name):
        url = f"postgresql://cubit@127.0.0.1:{self.port}/"
        subprocess.run([PROGRAMS / "psql", "-qc", f"CREATE DATABASE {name}", url + "postgres"], check=True)
        return url + name


@pytest.fixture(scope="module")
def postgresql(module_children):
    install("cluster")
    # Its thousands of small files can take longer to remove from a disk than the tests to run.
    parent = "/dev/shm" if shutil.disk_usage("/dev/shm").free > 1 << 30 else None
    with tempfile.TemporaryDirectory(dir=parent) as folder:
        server = Postgresql(folder, module_children)
        yield server
        server.stop()


# The one that is left out counts files, which a cluster keeps for an hour.
JOB_TESTS = "JobTest.*:QueueTest.*:-JobTest.AnInterruptLeavesNothingHalfMade"


@pytest.mark.parametrize(("program", "tests"), [("catalog_test", "*"), ("engine_test", JOB_TESTS)])
def test_the_tests_of_sqlite_pass_on_postgresql(postgresql, program, tests):
    env = os.environ | {"CUBIT_TEST_POSTGRESQL": postgresql.new_database(program)}
    subprocess.run(
        [BUILD / "tests" / program, "--gtest_brief=1", f"--gtest_filter={tests}"],
        env=env,
        cwd=ROOT,
        check=True,
    )


def test_a_home_moves_there_and_back_with_all_that_it_has(postgresql, home):
    url = postgresql.new_database("moved")
    sales.add_day(home, 1, 100)
    home.apply(sales.YAML % "")
    home.run("build", "c")

    def refusal(*words):
        done = home.run(*words, check=False)
        assert done.returncode != 0
        return done.stderr

    def contents():
        return home.run("export").stdout, sales.jobs(home), home.sql(sales.TOTALS, "--no-pushdown")["rows"]

    before = contents()
    server = home.serve()
    assert "Stop it" in refusal("metastore", "move", url)
    server.stop()
    assert "hush" not in refusal("metastore", "move", url.replace("cubit@", "cubit:hush@"))
    home.run("metastore", "move", url)
    assert contents() == before

    home.run("backup", "saved")
    home.run("cube", "purge", "c")
    assert "Removed 0" in home.run("clean").stderr, "another machine may still be reading them"
    home.run("restore", "saved", "--force")
    assert contents() == before

    (home.path / "metastore.url").write_text(postgresql.new_database("wrong"))
    assert "holds no metastore" in refusal("clean")
    (home.path / "metastore.url").write_text(url)
    home.run("metastore", "move", "sqlite")
    assert contents() == before


class Load:
    """Asks the query nodes in turn, and keeps what was wrong or failed. Only a dead node may fail."""

    def __init__(self, nodes, days, rows):
        self.nodes = nodes
        self.days = days
        self.rows = rows
        self.answers = 0
        self.faults = []
        self.stopped = threading.Event()
        self.thread = threading.Thread(target=self.run, daemon=True)
        self.thread.start()

    def ask(self, node):
        # Each text is new, so that no cache of results hides the segments.
        sql = f"{sales.TOTALS} WHERE shop < {1000 + self.answers}"
        (row,) = node.query(sql)["rows"]
        built = row[0] // self.rows
        assert 1 <= built <= self.days and row == sales.totals(built, self.rows), row
        self.answers += 1

    def run(self):
        while not self.stopped.wait(0.02):
            node = self.nodes[self.answers % len(self.nodes)]
            try:
                self.ask(node)
            except (AssertionError, requests.RequestException) as fault:
                if node in self.nodes or isinstance(fault, AssertionError):
                    self.faults.append(fault)

    def wait_for_answers(self):
        goal = self.answers + 10
        wait_until(lambda: self.faults or self.answers >= goal, "answers")
        assert not self.faults


def test_every_job_ends_once_and_no_answer_is_wrong_while_nodes_and_postgresql_fail(
    postgresql, home, children
):
    days, rows = 4, sales.SLOW_ROWS
    home.run("metastore", "move", postgresql.new_database("cluster"))
    for day in range(1, days + 1):
        sales.add_day(home, day, rows)
    home.apply(sales.SLOW_YAML % ", freshness: built")
    home.run("build", "c", "--from", sales.date(1), "--to", sales.date(2))
    port = free_port()
    children.start(["memcached", "-l", "127.0.0.1", "-p", port, "-u", "nobody"], port=port)
    configuration = {"cache": {"memcached": [f"127.0.0.1:{port}"]}, "jobs": {"lease": "2s", "threads": 1}}
    queriers = [home.serve("--role", "query", configuration=configuration) for _ in range(2)]
    workers = {}

    def add_worker():
        node = home.serve("--role", "job", configuration=configuration)
        workers[node.child.process.pid] = node
        return node

    def start_build(day):
        number = sales.submit(queriers[0], day)
        running = sales.wait_for_status(home, number, "RUNNING")
        return number, workers[int(running["node"].split(":")[-1])]

    add_worker()
    assert add_worker().request("POST", "/api/query", json={"sql": "SELECT 1"}).status_code == 503
    load = Load(queriers, days, rows)
    load.wait_for_answers()

    killed_job, victim = start_build(2)
    victim.child.kill()
    add_worker()
    sales.wait_for_status(home, killed_job, "FINISHED")

    frozen_job, sleeper = start_build(3)
    sleeper.child.process.send_signal(signal.SIGSTOP)
    finished = sales.wait_for_status(home, frozen_job, "FINISHED")
    home.run("clean")
    sleeper.child.process.send_signal(signal.SIGCONT)
    sleeper.child.wait_for(lambda: f"Job {frozen_job} " in sleeper.child.output(), "it to give up")
    assert sales.job(home, frozen_job) == finished

    load.nodes = queriers[:1]
    queriers[1].child.kill()
    load.wait_for_answers()

    cut_off_job, _ = start_build(4)
    postgresql.stop()
    load.wait_for_answers()
    postgresql.start()
    sales.wait_for_status(home, cut_off_job, "FINISHED")
    wait_until(lambda: queriers[0].query(sales.TOTALS)["rows"] == [sales.totals(days, rows)], "the last day")
    load.wait_for_answers()
    load.stopped.set()

    assert [job["status"] for job in sales.jobs(home)] == ["FINISHED"] * days
    for number in (killed_job, frozen_job, cut_off_job):
        log = sales.log_of(home, number)
        assert sum(line.startswith("Published") for line in log) <= 1, log
        assert number == cut_off_job or any("back in the queue" in line for line in log), log
    assert len(json.loads(home.run("segments", "c", "--format", "json").stdout)) == days
    assert home.sql(sales.TOTALS, "--no-cube")["rows"] == [sales.totals(days, rows)]
