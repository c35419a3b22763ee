"""Databases that keep cubit waiting: timeouts, locks and cancelling."""

import signal
import socket
from pathlib import Path

import pytest
from database_servers import Database
from harness import failure, install, wait_until

SLEEPING = "FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"

pytestmark = pytest.mark.usefixtures("erp_password")


def is_sleeping(postgresql):
    return postgresql.run(f"SELECT count(*) {SLEEPING}") != "0"


def start_slow_query(home, postgresql, children, form):
    postgresql.run("CREATE VIEW slow AS SELECT 1 AS n FROM pg_sleep(600)")
    home.apply(postgresql.yaml(getattr(postgresql, form)) + "tables: {slow: {source: erp}}")
    child = children.start(home.command("sql", "SELECT sum(n) FROM slow"))
    child.wait_for(lambda: is_sleeping(postgresql), "the query")
    return child


@pytest.mark.parametrize("form", ["url", "odbc"])
def test_an_interrupted_query_stops_in_the_database_too(home, postgresql, children, form):
    child = start_slow_query(home, postgresql, children, form)
    child.process.send_signal(signal.SIGINT)
    assert child.process.wait(30) != 0
    wait_until(lambda: not is_sleeping(postgresql), "the query's end")


def test_a_query_can_be_interrupted_though_postgresql_has_stalled(home, postgresql, children):
    child = start_slow_query(home, postgresql, children, "url")
    postgresql.server.child.process.send_signal(signal.SIGSTOP)
    try:
        child.process.send_signal(signal.SIGINT)
        assert child.process.wait(10) != 0
    finally:
        postgresql.server.child.process.send_signal(signal.SIGCONT)
    wait_until(lambda: not is_sleeping(postgresql), "the query's end")


def test_an_interrupted_query_stops_in_mariadb_too(home, servers, children):
    database = Database(servers["mariadb"])
    database.run("CREATE VIEW slow AS SELECT SLEEP(600) AS n")
    home.apply(database.yaml() + "tables: {slow: {source: erp}}")
    child = children.start(home.command("sql", "SELECT sum(n) FROM slow"))
    child.wait_for(lambda: "User sleep" in database.run("SHOW PROCESSLIST"), "the query")
    child.process.send_signal(signal.SIGINT)
    assert child.process.wait(30) != 0
    wait_until(lambda: "User sleep" not in database.run("SHOW PROCESSLIST"), "the query's end")


@pytest.mark.parametrize(
    "address",
    [
        "postgresql://127.0.0.1:{}/erp",
        "mariadb://127.0.0.1:{}/erp",
        "Driver=PostgreSQL Unicode;Server=127.0.0.1;Port={};Database=erp",
    ],
)
def test_connecting_to_a_silent_server_times_out(home, address):
    install("databases")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = address.format(silent.getsockname()[1])
        home.apply(f"sources: {{erp: {{url: '{url}', user: reader, timeout: 1s}}}}")
        assert "is there" in failure(home, "source", "test", "erp", timeout=8)


def test_a_query_may_take_longer_than_the_timeout_for_connecting(home, servers):
    database = Database(servers["mariadb"])
    database.run("CREATE VIEW slow AS SELECT SLEEP(1.5) AS n")
    home.apply(database.yaml(more=", timeout: 1s") + "tables: {slow: {source: erp}}")
    assert home.sql("SELECT count(n) FROM slow")["rows"] == [[1]]


@pytest.mark.parametrize("form", ["url", "odbc"])
def test_postgresql_is_probed_while_it_says_nothing(home, postgresql, children, form):
    child = start_slow_query(home, postgresql, children, form)
    port = int(postgresql.run(f"SELECT client_port {SLEEPING}"))
    ends = f"0100007F:{port:04X} 0100007F:{postgresql.server.port:04X}"

    def hundredths_until_keepalive():
        [line] = [line for line in Path("/proc/net/tcp").read_text().splitlines() if ends in line]
        timer, left = (int(number, 16) for number in line.split()[5].split(":"))
        return left if timer == 2 else None

    assert wait_until(hundredths_until_keepalive, "an idle connection") <= 3000
    child.stop()


def test_a_build_and_a_truncate_do_not_wait_for_each_other_for_ever(home, postgresql, children):
    # The TRUNCATE queues behind the connection that checks, and ahead of the next one.
    postgresql.run("""
        CREATE TABLE t AS SELECT generate_series(1, 100) AS n;
        CREATE VIEW slow AS SELECT n FROM t, pg_sleep(0.5)""")
    cube = "models: {m: {fact: slow}}\ncubes: {c: {model: m, dimensions: [n]}}"
    tables = "tables: {slow: {source: erp, split_by: n}}\n"
    home.apply(postgresql.yaml(more=", timeout: 1s") + tables + cube)
    build = children.start(home.command("build", "c"))
    build.wait_for(lambda: is_sleeping(postgresql), "the check")
    postgresql.run("SET lock_timeout = '20s'; TRUNCATE t")
    assert build.process.wait(30) == 0 or "lock timeout" in build.output()
