"""`cubit serve` as an operator meets it: signals, passwords, TLS, logs and monitors."""

import http.client
import json
import re
import signal
import socket
import ssl
import subprocess
from contextlib import ExitStack, closing

import openapi_spec_validator
import pytest
import requests
from harness import PASSWORD, wait_until
from prometheus_client.parser import text_string_to_metric_families

BY_CHANNEL = "SELECT channel, sum(quantity) FROM sales GROUP BY channel ORDER BY channel"


def curl(*words):
    command = ["curl", "--silent", "--show-error", "--fail-with-body", *map(str, words)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def test_the_first_password_is_shown_once_and_there_is_no_default(home):
    first = home.serve(env={"CUBIT_ADMIN_PASSWORD": ""})
    password = re.search(r"will not be shown again: (\S+)", first.child.output())[1]
    assert first.request("GET", "/api/session", auth=("ADMIN", "KYLIN")).status_code == 401
    first.stop()

    second = home.serve()
    assert password not in second.child.output()
    assert second.call("GET", "/api/session", auth=("ADMIN", password))["system_admin"]
    assert second.request("GET", "/api/session").status_code == 401


def test_a_port_that_is_taken_is_named(shop_server, home):
    done = home.run("serve", "--port", shop_server.port, "--pg-port", 0, check=False, timeout=30)
    assert done.returncode == 1
    assert f"port {shop_server.port}" in done.stderr


def test_kylins_curl_recipe_signs_in_once_and_then_uses_the_cookie(shop_server, tmp_path):
    jar, api = tmp_path / "cookies", shop_server.url + "/kylin/api"
    curl("-c", jar, "-X", "POST", "-u", f"ADMIN:{PASSWORD}", api + "/user/authentication")
    # Past a megabyte, curl asks before it sends the body.
    body = tmp_path / "query.json"
    body.write_text(json.dumps({"sql": BY_CHANNEL, "project": "shop", "padding": " " * 2_000_000}))
    result = json.loads(curl("-b", jar, "--data-binary", f"@{body}", api + "/query"))
    raw = shop_server.home.sql(BY_CHANNEL, "--no-cube")["rows"]
    assert result["results"] == [[str(cell) for cell in row] for row in raw]
    assert result["cube"] == "CUBE[name=sales_cube]"


def test_the_api_answers_as_the_command_line_does(shop_server):
    sql = "FROM sales ORDER BY ALL"
    reply = shop_server.request("POST", "/api/query", json={"sql": sql})
    assert reply.headers["Transfer-Encoding"] == "chunked"
    printed = shop_server.home.sql(sql)
    assert all(reply.json()[key] == printed[key] for key in ("columns", "rows", "route"))


def test_the_description_is_valid_openapi(shop_server):
    description = shop_server.call("GET", "/api/openapi.json", auth=None)
    openapi_spec_validator.validate(description)
    assert "post" in description["paths"]["/kylin/api/query"]


def test_prometheus_reads_the_metrics(shop_server):
    def queries_from_cubes():
        families = text_string_to_metric_families(shop_server.request("GET", "/metrics").text)
        (family,) = (family for family in families if family.name == "cubit_queries")
        return next(sample.value for sample in family.samples if sample.labels == {"route": "cube"})

    before = queries_from_cubes()
    shop_server.query(BY_CHANNEL)
    wait_until(lambda: queries_from_cubes() > before, "the query to be counted")


def test_hundreds_of_stalled_connections_hold_up_nobody(shop_server):
    settings = {"http": {"max_connections": 200, "request_timeout": "1h"}}
    server = shop_server.home.serve(configuration=settings)
    with ExitStack() as stalled:
        for _ in range(600):
            connection = stalled.enter_context(socket.create_connection(("127.0.0.1", server.port)))
            connection.sendall(b"POST /api/query HTTP/1.1\r\nContent-Length: 10\r\n\r\n{")
        assert server.query(BY_CHANNEL)["route"] == "cube"
        server.stop()


def test_tls_is_required_once_configured_and_carries_compressed_streams(shop_server, certificate):
    settings = {"http": {"compression": "always", "request_timeout": "1s"}}
    server = shop_server.home.serve(configuration=settings, certificate=certificate)
    trusting = ssl.create_default_context(cafile=certificate.path)
    address = ("127.0.0.1", server.port)
    with (
        socket.create_connection(address, timeout=30) as in_handshake,
        trusting.wrap_socket(
            socket.create_connection(address, timeout=30), server_hostname="localhost"
        ) as slow,
    ):
        in_handshake.sendall(b"\x16\x03\x01")
        slow.sendall(b"GET /api")

        reply = server.request("POST", "/api/query", json={"sql": "FROM sales"})
        assert reply.headers["Content-Encoding"] == "gzip"
        assert len(reply.json()["rows"]) == 20_000
        assert "Secure" in server.request("POST", "/api/session").headers["Set-Cookie"]
        plain = requests.get(f"http://127.0.0.1:{server.port}/api/health", timeout=30)
        assert plain.status_code == 400 and "https://" in plain.text

        assert slow.recv(100).startswith(b"HTTP/1.1 408")
        assert in_handshake.recv(100) == b""
    server.stop()


def test_a_key_that_is_not_the_certificates_is_named(home, certificate):
    settings = home.folder / "settings.yaml"
    settings.write_text(f"tls: {{certificate: {certificate.path}, key: {certificate.path}}}")
    done = home.run("serve", "--config", settings, check=False, timeout=30)
    assert done.returncode == 1 and "TLS key" in done.stderr


def test_the_log_has_slow_queries_on_one_line_and_no_secret(shop_server, tmp_path):
    log = tmp_path / "server.log"
    server = shop_server.home.serve(configuration={"log": {"file": str(log), "level": "debug"}})
    server.call("PUT", "/kylin/api/admin/config", {"key": "log.slow_query", "value": "1ms"})
    cookie = server.request("POST", "/api/session").cookies["JSESSIONID"]
    server.query("SELECT count(DISTINCT buyer_id)\nFROM sales")
    wait_until(lambda: r"buyer_id)\nFROM sales" in log.read_text(), "the slow query")
    assert PASSWORD not in log.read_text() and cookie not in log.read_text()

    log.rename(tmp_path / "rotated.log")
    server.child.process.send_signal(signal.SIGHUP)
    wait_until(log.exists, "a new log")
    server.stop()
    assert "Stopped." in log.read_text()


def test_sigterm_lets_a_query_under_way_finish(shop_server):
    server = shop_server.home.serve()
    reply = server.request(
        "POST", "/api/query", json={"sql": "SELECT repeat('x', 1000) FROM range(30000)"}, stream=True
    )
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as idle:
        idle.request("GET", "/api/health")
        idle.getresponse().read()
        server.child.process.terminate()
        assert idle.sock.recv(1) == b""
    with pytest.raises(requests.ConnectionError):
        server.request("GET", "/api/health")
    assert len(reply.json()["rows"]) == 30_000
    assert server.child.process.wait(30) == 0


def test_a_managers_sql_cannot_take_all_memory(home):
    home.add_shop(build=False)
    home.run("user", "add", "mia", input=PASSWORD)
    home.run("role", "grant", "mia", "management")
    server = home.serve("--memory", "200MB")

    def apply(definitions):
        return server.request(
            "POST", "/api/projects/shop/definitions", auth=("mia", PASSWORD), json=definitions
        )

    huge = "len(repeat('x', 1000000000))"
    assert apply({"views": {"v": f"FROM range({huge})"}}).json()["code"] == "limit_exceeded"
    cube = {"model": "sales_star", "dimensions": [f"shop_id + {huge}"]}
    assert apply({"cubes": {"c": cube}}).json()["code"] == "limit_exceeded"
    assert apply({"views": {"v": "FROM shops"}}).ok
