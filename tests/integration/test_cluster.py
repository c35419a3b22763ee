"""The metastore in a real PostgreSQL, and nodes that share it and an S3 server while things go wrong."""

import json
import os
import signal
import subprocess
import threading
from contextlib import closing

import pytest
import requests
import sales
from database_servers import PostgreSql
from harness import BUILD, PASSWORD, ROOT, free_port, install, wait_until


class Metastores(PostgreSql):
    def new_database(self, name):
        self.create(name)
        return f"postgresql://owner@127.0.0.1:{self.port}/{name}"


@pytest.fixture(scope="module")
def postgresql(module_children):
    install("databases", "memcached")
    with closing(Metastores(module_children)) as server:
        yield server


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


def test_of_several_hosts_the_one_that_takes_writes_is_used_and_commits_are_synchronous(postgresql, home):
    url = postgresql.new_database("failed_over")
    postgresql.run("ALTER DATABASE failed_over SET synchronous_commit = off", "postgres")
    sales.add_day(home, 1, 100)
    home.apply(sales.YAML % "")
    with closing(Metastores(home.children)) as standby:
        standby.new_database("failed_over")
        standby.run("ALTER DATABASE failed_over SET default_transaction_read_only = on", "postgres")
        home.run("metastore", "move", url.replace("@", f"@127.0.0.1:{standby.port},"))
        # The build fails unless its session has the setting.
        postgresql.run(
            "ALTER TABLE segments ADD CHECK (current_setting('synchronous_commit') = 'on')", "failed_over"
        )
        home.run("build", "c")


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
    assert "hush" not in refusal("metastore", "move", url.replace("owner@", "owner:hush@"))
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
    postgresql, home, children, store
):
    days, rows = 4, sales.SLOW_ROWS
    home.run("metastore", "move", postgresql.new_database("cluster"))
    home.run("storage", "move", "s3://lake/cluster")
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

    cookies = queriers[1].request("POST", "/kylin/api/user/authentication").cookies
    assert queriers[0].request("GET", "/api/session", auth=None, cookies=cookies).ok
    load.nodes = queriers[:1]
    queriers[1].child.kill()
    load.wait_for_answers()

    cut_off_job, _ = start_build(4)
    postgresql.stop()
    load.wait_for_answers()
    assert (
        queriers[0]
        .request(
            "POST",
            "/api/query",
            auth=None,
            cookies=cookies,
            json={"sql": sales.TOTALS},
            headers={"Sec-Fetch-Site": "same-origin"},
        )
        .ok
    )
    port_url = f"postgresql://ADMIN:{PASSWORD}@127.0.0.1:{queriers[0].pg_port}/shop"
    subprocess.run([postgresql.programs / "psql", "-Xc", sales.TOTALS, port_url], check=True)
    assert queriers[0].request("GET", "/api/jobs").status_code == 503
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
