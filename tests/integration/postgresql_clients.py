"""What the tests of the PostgreSQL port share."""

import os
import socket
import struct
import subprocess

import psycopg
from harness import PASSWORD


def connect(server, **options):
    defaults = {
        "host": "127.0.0.1",
        "user": "ADMIN",
        "password": PASSWORD,
        "dbname": "shop",
        "autocommit": True,
    }
    return psycopg.connect(port=server.pg_port, **(defaults | options))


def psql(server, *commands, **variables):
    """What it prints, unaligned. It must print no error."""
    login = {"PGHOST": "127.0.0.1", "PGPORT": str(server.pg_port), "PGUSER": "ADMIN", "PGPASSWORD": PASSWORD}
    words = [word for command in commands for word in ("-c", command)]
    done = subprocess.run(
        ["psql", "-XA", *words],
        env=os.environ | login | {"PGDATABASE": "shop"} | variables,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "ERROR" not in done.stderr, done.stderr
    return done.stderr + done.stdout


def route_of(connection, sql, parameters=None):
    return connection.execute("EXPLAIN " + sql, parameters).fetchone()[0].removeprefix("Route: ")


def add_user(server, name, project="shop"):
    server.call("POST", "/api/users", {"name": name, "password": PASSWORD})
    server.call("PUT", f"/api/projects/{project}/grants/user/{name}", {"role": "query"})


def message(kind, *fields):
    """A text gets its zero byte; bytes go as they are."""
    body = b"".join(field.encode() + b"\0" if isinstance(field, str) else field for field in fields)
    return kind.encode() + struct.pack("!i", len(body) + 4) + body


class Wire:
    """A socket for messages that no driver would send."""

    def __init__(self, opened):
        opened.settimeout(30)
        self.socket = opened
        self.file = opened.makefile("rb")

    @classmethod
    def opened(cls, server):
        return cls(socket.create_connection(("127.0.0.1", server.pg_port)))

    @classmethod
    def of(cls, connection):
        return cls(socket.socket(fileno=os.dup(connection.fileno())))

    def exchange(self, *messages, until="Z"):
        """The replies' types in turn, with an error's SQLSTATE after it, up to `until` or the end."""
        self.socket.sendall(b"".join(messages))
        kinds = ""
        while header := self.file.read(5):
            self.body = self.file.read(struct.unpack("!i", header[1:])[0] - 4)
            kinds += chr(header[0])
            if kinds[-1] == until:
                break
            if kinds[-1] == "E":
                kinds += (
                    "("
                    + next(field for field in self.body.split(b"\0") if field[:1] == b"C")[1:].decode()
                    + ")"
                )
        return kinds
