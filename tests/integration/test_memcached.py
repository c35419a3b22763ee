"""Two servers on one home share results through two real memcached servers."""

import getpass
import signal
import socket

import pytest
from harness import free_port, install, wait_until

BY_CHANNEL = "SELECT channel, sum(amount) FROM sales GROUP BY channel ORDER BY channel"
LARGE = "SELECT n, repeat(md5(n::VARCHAR), 3) AS text FROM range(30000) t(n) ORDER BY n"


def ask_memcached(port, command):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(command + b"\r\n")
        reply = b""
        while not reply.endswith((b"END\r\n", b"STORED\r\n")) and not reply.startswith(b"BUSY"):
            reply += connection.recv(65536)
    return ask_memcached(port, command) if reply.startswith(b"BUSY") else reply


def keys_of(port):
    lines = ask_memcached(port, b"lru_crawler metadump hash").splitlines()
    return [line.split()[0][4:].replace(b"%3A", b":") for line in lines if line.startswith(b"key=")]


@pytest.fixture
def caches(children):
    install("memcached")
    command = ["memcached", "-l", "127.0.0.1", "-u", getpass.getuser(), "-p"]
    return {port: children.start([*command, port], port=port) for port in (free_port(), free_port())}


@pytest.fixture
def servers(home, caches):
    home.add_shop()
    configuration = {"cache": {"memcached": [f"127.0.0.1:{port}" for port in caches]}}
    return home.serve(configuration=configuration), home.serve(configuration=configuration)


def share(server, sql, caches):
    """Returns the rows, once the first chunk of a new value, which is sent last, has reached memcached."""

    def values():
        return sum(key.endswith(b".0") for port in caches for key in keys_of(port))

    before = values()
    reply = server.query(sql)
    assert not reply["cached"]
    wait_until(lambda: values() > before, "the result to be shared")
    return reply["rows"]


def test_a_second_server_gets_the_first_ones_results_however_large(servers, caches):
    first, second = servers
    for sql in [BY_CHANNEL, LARGE, *(f"SELECT {number}" for number in range(30))]:
        rows = share(first, sql, caches)
        reply = second.query(sql)
        assert reply["cached"]
        assert reply["rows"] == rows

    assert all(keys_of(port) for port in caches), "the keys are spread over both servers"
    assert any(key.endswith(b".5") for port in caches for key in keys_of(port)), "a large value is in chunks"


def test_memcached_can_neither_read_nor_change_an_answer(servers, caches):
    first, second = servers
    sql = "SELECT 'a private text'"
    share(first, sql, caches)
    for port in caches:
        for key in keys_of(port):
            assert b"private" not in ask_memcached(port, b"get " + key)
            assert ask_memcached(port, b"append " + key + b" 0 0 1\r\n!") == b"STORED\r\n"

    reply = second.query(sql)
    assert not reply["cached"]
    assert reply["rows"] == [["a private text"]]


def test_losing_memcached_costs_no_answer(servers, caches):
    first, second = servers
    rows = share(first, BY_CHANNEL, caches)
    dead, frozen = caches.values()
    dead.kill()
    frozen.process.send_signal(signal.SIGSTOP)

    assert second.query(BY_CHANNEL)["rows"] == rows
    for number in range(20):
        assert first.query(f"SELECT {number}")["rows"] == [[number]]
    first.stop()
