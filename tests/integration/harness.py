"""Runs cubit and other servers as child processes, on loopback ports. conftest.py makes fixtures of these."""

import hashlib
import json
import os
import re
import socket
import subprocess
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import requests

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("CUBIT_BUILD", ROOT / "build"))
PASSWORD = "Correct-horse-7"
ADMIN = ("ADMIN", PASSWORD)


def install(*groups):
    """Installs groups of scripts/install-packages."""
    subprocess.run([ROOT / "scripts/install-packages", *groups], check=True)


def fetch_jar(artifact, sha256):
    """The path of Maven's GROUP:NAME:VERSION, which is kept in .deps."""
    jar = ROOT / ".deps" / ("-".join(artifact.split(":")[1:]) + ".jar")
    if not jar.exists():
        options = [f"-Dartifact={artifact}", f"-DoutputDirectory={jar.parent}"]
        subprocess.run(["mvn", "-q", "dependency:copy", *options], check=True)
    assert hashlib.sha256(jar.read_bytes()).hexdigest() == sha256, f"{jar} has another checksum."
    return jar


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until(condition, what, seconds=60):
    """Returns the first true result of `condition`."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        time.sleep(0.02)
    return result


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Child:
    """A process in the background, whose output goes to a file."""

    def __init__(self, command, log, env=None, **options):
        self.log = log
        with log.open("wb") as output:
            self.process = subprocess.Popen(
                [str(word) for word in command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=os.environ | (env or {}),
                **options,
            )

    def output(self):
        return self.log.read_text(errors="replace")

    def wait_for(self, condition, what):
        """As wait_until, but fails at once if the process ends."""

        def holds():
            assert self.process.poll() is None, f"It ended before {what}:\n{self.output()}"
            return condition()

        return wait_until(holds, what)

    def stop(self):
        """Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(40)
        finally:
            self.kill()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Children:
    """Starts processes, and kills those that are left when it is closed."""

    def __init__(self, folder):
        self.folder = folder
        self.started = []

    def start(self, command, port=None, **options):
        """With a port, waits until something listens on it."""
        child = Child(command, self.folder / f"{len(self.started)}-{Path(command[0]).name}.log", **options)
        self.started.append(child)
        if port:
            child.wait_for(lambda: is_listening(port), f"listening on port {port}")
        return child

    def close(self):
        for child in reversed(self.started):
            child.kill()


class Home:
    """The command line, on a home in `folder`, where the source files may lie too."""

    def __init__(self, folder, children):
        self.folder = folder
        self.path = folder / "home"
        self.children = children

    def command(self, *words):
        return [str(word) for word in (BUILD / "cubit", "--home", self.path, *words)]

    def run(self, *words, env=None, check=True, **options):
        done = subprocess.run(
            self.command(*words),
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def apply(self, yaml, *words, **options):
        (self.folder / "applied.yaml").write_text(yaml)
        return self.run("apply", "applied.yaml", *words, **options)

    def sql(self, statement, *words, **options):
        """The result as JSON: columns, rows, route, and so on."""
        return json.loads(self.run("sql", "--format", "json", *words, statement, **options).stdout)

    def write_files(self, script):
        """Has DuckDB run COPY statements in the folder."""
        subprocess.run([BUILD / "write_sample"], input=script, text=True, cwd=self.folder, check=True)

    def add_shop(self, build=True):
        """The project of examples/shop with 20,000 sales in 2024 and 2025, partitioned by dt."""
        example = ROOT / "examples/shop"
        sample = (example / "sample.sql").read_text()
        self.write_files(sample.replace("10000000", "20000").replace("1e7", "2e4"))
        yaml = (example / "shop.yaml").read_text()
        self.apply(yaml.replace("    fact: sales\n", "    fact: sales\n    partition: {column: dt}\n"))
        if build:
            self.run("build", "sales_cube")
        return self

    def serve(self, *words, configuration=None, env=None, certificate=None):
        """`configuration` is the file's contents, as a dict. With a Certificate, both ports require TLS."""
        settings = dict(configuration or {})
        if certificate:
            settings["tls"] = {"certificate": str(certificate.path), "key": str(certificate.key)}
        file = self.folder / f"server-{len(self.children.started)}.yaml"
        file.write_text(json.dumps(settings))
        ports = [word for option in ("--port", "--pg-port") if option not in words for word in (option, 0)]
        command = self.command("serve", "--config", file, *ports, *words)
        child = self.children.start(command, env={"CUBIT_ADMIN_PASSWORD": PASSWORD} | (env or {}))
        return Server(self, child, certificate)


def failure(home, *words, **options):
    """The error of a command that must fail."""
    done = home.run(*words, check=False, **options)
    assert done.returncode != 0, done.stdout
    return done.stderr


class Webhook(HTTPServer):
    """Takes events while a test waits for one."""

    timeout = 0.1

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.server.events.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    def __init__(self):
        super().__init__(("127.0.0.1", 0), self.Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/"
        self.events = []

    def wait_for(self, kind):
        def first():
            self.handle_request()
            return next((event for event in self.events if event["event"] == kind), None)

        return wait_until(first, f"a {kind} event")


class Certificate:
    """A self-signed one, for localhost and 127.0.0.1."""

    def __init__(self, folder):
        self.path = folder / "certificate.pem"
        self.key = folder / "key.pem"
        request = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=localhost"
        names = "-addext subjectAltName=DNS:localhost,IP:127.0.0.1"
        files = ["-out", self.path, "-keyout", self.key]
        subprocess.run(["openssl", *request.split(), *names.split(), *files], check=True, capture_output=True)


class Server:
    """A running `cubit serve`. Requests are ADMIN's unless they give `auth`, which may be None."""

    def __init__(self, home, child, certificate):
        self.home = home
        self.child = child
        self.certificate = certificate
        pattern = r"Listening on (https?://\S+:(\d+))(?: and postgresql://\S+:(\d+))?\n"
        found = child.wait_for(lambda: re.search(pattern, child.output()), "listening")
        self.url = found[1]
        self.port = int(found[2])
        self.pg_port = found[3] and int(found[3])

    def request(self, method, path, auth=ADMIN, **options):
        verify = str(self.certificate.path) if self.certificate else True
        return requests.request(method, self.url + path, auth=auth, verify=verify, timeout=60, **options)

    def call(self, method, path, body=None, **options):
        """The JSON of a reply that must be a success; None if it is empty."""
        reply = self.request(method, path, json=body, **options)
        assert reply.ok, f"{method} {path}: {reply.status_code} {reply.text}"
        return reply.json() if reply.content else None

    def query(self, sql, auth=ADMIN, **more):
        return self.call("POST", "/api/query", {"sql": sql, **more}, auth=auth)

    def stop(self):
        assert self.child.stop() == 0, self.child.output()
