"""PostgreSQL, MariaDB and SQLite for tests. Each has a user `reader` with the password SECRET."""

import itertools
import os
import shutil
import signal
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

from harness import free_port

SECRET = "s3;cr}t p@ss"
_numbers = itertools.count()


class Database:
    """An empty database on a server. `owner_url` may write to it."""

    def __init__(self, server):
        self.server = server
        self.name = f"db{next(_numbers)}"
        server.create(self.name)
        self.url, self.odbc, self.owner_url = server.addresses(self.name)

    def run(self, script):
        return self.server.run(script, self.name)

    def yaml(self, url=None, more=""):
        login = "user: reader, password: '${ERP_PASSWORD}'"
        return f"sources:\n  erp: {{url: '{url or self.url}', {login}{more}}}\n"


class Server:
    def __init__(self, children):
        self.children = children
        # Thousands of small files can take longer to remove from a disk than the tests to run.
        roomy = shutil.disk_usage("/dev/shm").free > 2 << 30
        self.folder = Path(tempfile.mkdtemp(dir="/dev/shm" if roomy else None))
        self.port = free_port()
        self.child = None

    def stop(self):
        self.child.stop()

    def close(self):
        self.child.process.send_signal(self.abrupt_end)
        self.child.process.wait()
        shutil.rmtree(self.folder)

    def _output(self, command, script):
        done = subprocess.run(command, input=script.encode(), capture_output=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode().strip()


class PostgreSql(Server):
    kind = "postgresql"
    abrupt_end = signal.SIGQUIT

    def __init__(self, children):
        super().__init__(children)
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.account = {"user": "postgres", "cwd": "/"} if os.geteuid() == 0 else {}
        if self.account:
            shutil.chown(self.folder, "postgres")
        options = ["-NUowner", "-EUTF8", "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=en"]
        subprocess.run(
            [self.programs / "initdb", *options, self.folder], check=True, capture_output=True, **self.account
        )
        (self.folder / "pg_hba.conf").write_text(
            "host all owner 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n"
        )
        self.start()
        self.run(f"CREATE USER reader PASSWORD '{SECRET}' IN ROLE pg_read_all_data", "postgres")

    def start(self):
        settings = [
            "listen_addresses=127.0.0.1",
            "unix_socket_directories=",
            "fsync=off",
            "timezone=Asia/Tokyo",
            "log_statement=all",
        ]
        command = [
            self.programs / "postgres",
            "-D",
            self.folder,
            "-p",
            self.port,
            *(f"--{one}" for one in settings),
        ]
        self.child = self.children.start(command, **self.account)
        self.child.wait_for(lambda: "ready to accept" in self.child.output(), "being ready")

    def stop(self):
        self.child.process.send_signal(signal.SIGINT)  # It does not wait for its clients.
        self.child.process.wait()

    def run(self, script, name):
        address = f"postgresql://owner@127.0.0.1:{self.port}/{name}?client_encoding=UTF8"
        return self._output([self.programs / "psql", "-XAtq", "-v", "ON_ERROR_STOP=1", address], script)

    def create(self, name):
        self.run(f"CREATE DATABASE {name}", "postgres")

    def addresses(self, name):
        url = f"jdbc:postgresql://127.0.0.1:{self.port}/{name}"
        odbc = f"Driver={{PostgreSQL Unicode}};Server=127.0.0.1;Port={self.port};Database={name}"
        return url, odbc, url + "?user=owner"


class MariaDb(Server):
    kind = "mariadb"
    abrupt_end = signal.SIGKILL

    def __init__(self, children):
        super().__init__(children)
        self.options = [
            "--no-defaults",
            f"--datadir={self.folder}",
            "--innodb-log-file-size=8M",
            "--innodb-flush-method=nosync",
        ]
        self.options += ["--user=root"] if os.geteuid() == 0 else []
        install = [
            "mariadb-install-db",
            *self.options,
            "--auth-root-authentication-method=normal",
            "--skip-test-db",
        ]
        subprocess.run(install, check=True, capture_output=True)
        self.start()
        self.run(f"CREATE USER reader IDENTIFIED BY '{SECRET}'", "mysql")

    def start(self):
        place = [f"--port={self.port}", "--bind-address=127.0.0.1", f"--socket={self.folder}/socket"]
        self.child = self.children.start(
            ["/usr/sbin/mariadbd", *self.options, *place, "--default-time-zone=+09:00"]
        )
        self.child.wait_for(lambda: "ready for connections" in self.child.output(), "being ready")

    def run(self, script, name):
        options = f"--no-defaults -h 127.0.0.1 -P {self.port} -u root -N --default-character-set=utf8mb4"
        return self._output(["mariadb", *options.split(), name], script)

    def create(self, name):
        self.run(f"CREATE DATABASE {name} CHARACTER SET utf8mb4; GRANT SELECT ON {name}.* TO reader", "mysql")

    def addresses(self, name):
        url = f"jdbc:mysql://127.0.0.1:{self.port}/{name}"
        odbc = f"Driver={{MariaDB Unicode}};Server=127.0.0.1;Port={self.port};Database={name}"
        return url + "?useUnicode=true", odbc, url + "?user=root"


class Sqlite(Server):
    """It is down while its folder is moved away."""

    kind = "sqlite"

    def start(self):
        self.folder.with_suffix(".away").rename(self.folder)

    def stop(self):
        self.folder.rename(self.folder.with_suffix(".away"))

    def close(self):
        shutil.rmtree(self.folder)

    def run(self, script, name):
        with closing(sqlite3.connect(self.folder / name)) as connection:
            connection.executescript(script)

    def create(self, name):
        self.run("PRAGMA journal_mode = WAL", name)

    def addresses(self, name):
        url = f"jdbc:sqlite:{self.folder / name}"
        return url, f"Driver=SQLite3;Database={self.folder / name}", url
