"""Runs the manual's blocks, and checks the commands and links in its text. CONTRIBUTING.md has the marks."""

import ast
import json
import os
import re
import shutil
import socket
import subprocess
import sys

import manual
import pytest
from harness import BUILD, ROOT, Home, Server, free_port, install
from manual import PAGES

PASSWORD = "choose one"
OWN_SERVER = re.compile(r"localhost(:| -p )707[01]")
ADDRESS = re.compile(
    r"""(?<!s3://)(?<=//)[\w.@-]+(:\d+)?      # in a URL
      | \b[a-z][\w.-]*:\d{4,5}\b              # with a port
      | ((?<=-h\ )|(?<=Server=)|(?<=kafka:\ )|(?<=kafka:\ "))[\w.-]+
      | \blocalhost\b | [\w.-]+\.(com|net|org)\b""",
    re.VERBOSE,
)
UNREACHABLE = re.compile(r"Connection refused|Couldn't connect")
SECRETS = ("ALERT_TOKEN", "CUBIT_ADMIN_PASSWORD", "ERP_PASSWORD", "LDAP_PASSWORD", "PASSWORD", "PGPASSWORD")


def names_a_host(text):
    return "s3://" in text or ADDRESS.search(OWN_SERVER.sub("", text))


@pytest.fixture(scope="module")
def sample(tmp_path_factory, module_children, certificate):
    """The shop, built, among the other files that pages name."""
    install("integration")
    folder = tmp_path_factory.mktemp("sample")
    shutil.copytree(ROOT / "tests/integration/manual_sample", folder, dirs_exist_ok=True)
    (folder / "data").mkdir()
    (folder / "exports/2024").mkdir(parents=True)
    shutil.copy(certificate.path, folder / "chain.pem")
    shutil.copy(certificate.key, folder / "key.pem")
    home = Home(folder, module_children).add_shop()
    home.write_files((folder / "files.sql").read_text())
    return home


@pytest.fixture(scope="module")
def nowhere():
    """The test's own address, which refuses connections. It stands in for every host that a page names."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


class Reader:
    """Follows one page, in a folder with the sample's files."""

    def __init__(self, children, sample, nowhere):
        self.children = children
        self.nowhere = nowhere
        self.server = None
        self.folder = children.folder / "reader"
        (self.folder / "build").mkdir(parents=True)
        for path in [*sample.folder.iterdir(), ROOT / "examples"]:
            (self.folder / path.name).symlink_to(path)
        for program in ("cubit", "write_sample"):
            (self.folder / "build" / program).symlink_to(BUILD / program)
        self.ports = {"7070": str(free_port()), "7071": str(free_port())}
        self.save("ports.yaml", self.on_own_ports("{http: {port: 7070}, postgresql: {port: 7071}}"))
        self.env = {
            "PATH": f"{self.folder / 'build'}:{os.environ['PATH']}",
            "HOME": str(self.folder),
            "ALERT_URL": f"http://{nowhere}/",
            "AWS_ENDPOINT_URL": f"http://{nowhere}",
            "PGHOST": str(self.folder),
        } | dict.fromkeys(SECRETS, PASSWORD)

    def follow(self, block):
        print(block.place)
        is_checked_only = "needs" in block.marks
        assert is_checked_only or not names_a_host(block.text), "It names a host, so mark it needs=SYSTEM."
        if block.language == "yaml" and block.marks.get("needs") != "docker":
            self.yaml(ADDRESS.sub(self.nowhere, block.text), block.marks.get("file"), is_checked_only)
        elif block.language == "json":
            json.loads(block.text)
        elif block.language == "python":
            ast.parse(block.text)
        elif block.language == "sql" and not is_checked_only:
            self.sql(block.text, block.marks.get("in", "cubit"))
        elif not is_checked_only:
            assert block.language in ("sh", "console"), "Nothing runs such a block, so mark it needs=SYSTEM."
            getattr(self, block.language)(block.text)

    def sh(self, script):
        self.save(".curlrc", "fail-with-body")
        for part in re.split(r"^(.*\bcubit serve\b.*)$", script, flags=re.MULTILINE):
            if "cubit serve" in part:
                self.serve(part)
            else:
                self.run(part)

    def console(self, session):
        """Each "$ " line must print those after it, in which "..." stands for anything."""
        self.save(".curlrc", "silent")
        for step in re.split(r"^\$ ", session, flags=re.MULTILINE)[1:]:
            line, _, shown = step.partition("\n")
            printed = re.sub(r"Enter host password for user '\w+':\n?", "", self.run(line)).strip()
            pattern = ".*".join(re.escape(piece) for piece in shown.strip().split("..."))
            assert re.fullmatch(pattern, printed, re.DOTALL), f"$ {line}\n{printed}"

    def sql(self, statements, program):
        self.save("block.sql", statements)
        self.run(
            {
                "cubit": "cubit sql --no-pushdown --file block.sql",
                "duckdb": f"'{sys.executable}' -c 'import duckdb; duckdb.sql(open(0).read())' < block.sql",
                "psql": "psql -h localhost -p 7071 -U ADMIN -v ON_ERROR_STOP=1 -f block.sql shop",
            }[program]
        )

    def yaml(self, text, file, is_checked_only):
        self.save(file or "block.yaml", self.on_own_ports(text))
        if file == "server.yaml":
            self.serve("cubit serve --config server.yaml --port 7070 --pg-port 7071")
            self.stop_server()
        elif not file:
            has_own_tables = re.search(r"^(tables|sources):", text, re.MULTILINE)
            cubit = "cubit --home other" if has_own_tables else "cubit --project shop"
            apply = f"rm -rf other; {cubit} apply block.yaml"
            if is_checked_only:
                done = self.attempt(apply)
                assert done.returncode == 0 or UNREACHABLE.search(done.stdout), done.stdout
            else:
                self.run(f"{apply}; {cubit} build --all" if "cubes:" in text else apply)

    def serve(self, line):
        self.stop_server()
        variables = [f"{name}={value}" for name, value in self.env.items()]
        script = "exec env CUBIT_CONFIG=ports.yaml " + self.on_own_ports(line)
        child = self.children.start(["env", "-i", *variables, "bash", "-c", script], cwd=self.folder)
        self.server = Server(None, child, None)

    def stop_server(self):
        if self.server:
            self.server.stop()
        self.server = None

    def run(self, script):
        if OWN_SERVER.search(script) and not self.server:
            self.serve("cubit serve")
        done = self.attempt(script)
        assert done.returncode == 0, f"{script}\n{done.stdout}"
        return done.stdout

    def attempt(self, script):
        """Without a terminal, so that passwords are asked for on standard input."""
        return subprocess.run(
            ["bash", "-e", "-o", "pipefail", "-c", self.on_own_ports(script)],
            cwd=self.folder,
            env=self.env,
            input=PASSWORD + "\n",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            timeout=300,
        )

    def on_own_ports(self, text):
        return re.sub(r"\b707[01]\b", lambda port: self.ports[port[0]], text)

    def save(self, name, text):
        (self.folder / name).unlink(missing_ok=True)
        (self.folder / name).write_text(text)


@pytest.mark.parametrize("page", [page for page in PAGES if any(manual.blocks(page))])
def test_its_blocks_run_as_written(page, children, sample, nowhere):
    blocks = list(manual.blocks(page))
    reader = Reader(children, sample, nowhere)
    if not any(re.search(r"cubit (apply|quickstart)", block.text) for block in blocks):
        shutil.copytree(sample.path, reader.folder / ".cubit")
    for block in blocks:
        assert set(block.marks) <= {"file", "in", "needs"}, block.place
        reader.follow(block)


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("sh", "cubit build no_such_cube\ntrue"),
        ("console", "$ cubit --version\nsomething else"),
        ("sql", "SELECT * FROM sales"),
        ("yaml", "cubes: {c: {model: sales_star, dimension: [dt]}}"),
        ("toml", "key = 1"),
    ],
)
def test_a_wrong_block_fails(language, text, children, sample, nowhere):
    reader = Reader(children, sample, nowhere)
    shutil.copytree(sample.path, reader.folder / ".cubit")
    with pytest.raises(AssertionError):
        reader.follow(manual.Block("", language, {}, text))


@pytest.mark.parametrize("text", ["cubit biuld c", "x && build/cubit job stop 1", "$ cubit merge c --all"])
def test_a_wrong_command_is_noticed(text):
    [line] = manual.command_lines(text)
    with pytest.raises(AssertionError):
        manual.commands_in(line)


def command_lines(page):
    """In its blocks, whether they are run or not, and in its text, which may leave out the word cubit."""
    for block in manual.blocks(page):
        yield from manual.command_lines(block.text)
        yield from re.findall(r"(?:command: (?=serve)|compose run --rm job )(.*)", block.text)
    for span in manual.code_spans(page):
        yield from [span] if span.split()[0] in manual.subcommands(()) else manual.command_lines(span)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_options_and_make_targets_that_it_names_exist(page):
    for line in command_lines(page):
        manual.commands_in(line)
    known = set().union(*map(manual.options, manual.all_commands()))
    assert {span for span in manual.code_spans(page) if re.fullmatch(r"--[a-z][a-z-]+", span)} <= known
    targets = re.search(r"\.PHONY: (.*)", (ROOT / "Makefile").read_text())[1].split()
    assert set(re.findall(r"(?:^|`|&& )make ([a-z]+)", (ROOT / page).read_text(), re.MULTILINE)) <= {*targets}


def test_every_command_is_described():
    named = {
        command for page in PAGES for line in command_lines(page) for command in manual.commands_in(line)
    }
    assert set(manual.all_commands()) <= named


@pytest.mark.parametrize("page", PAGES)
def test_its_links_lead_somewhere(page):
    for path, anchor in manual.links(page):
        assert path.exists()
        assert not anchor or anchor in manual.anchors(path), f"{path}#{anchor}"


def test_the_readme_lists_every_page():
    assert {*(ROOT / "docs").glob("*.md")} <= {path for path, _ in manual.links("README.md")}


def test_the_chart_shows_the_figures_of_the_performance_page():
    drawn = subprocess.check_output([sys.executable, "-m", "bench.chart"], cwd=ROOT)
    assert drawn == (ROOT / "docs/images/speed.svg").read_bytes(), "Redraw it: see bench/chart.py."
