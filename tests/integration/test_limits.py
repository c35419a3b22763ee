"""Near a limit of docs/limits.md work is done, and past it is refused, within caps on memory and time."""

import gzip
import json
import resource
import struct
from contextlib import closing

import psycopg
import pytest
from harness import PASSWORD, Children, Home
from postgresql_clients import Wire, connect, message

MODEL = "project: p\ntables: {t: {path: t.csv}}\nmodels: {m: {fact: t}}\n"


def cap(process=0, seconds=30):
    resource.prlimit(process, resource.RLIMIT_DATA, (8 << 30, 8 << 30))
    resource.prlimit(process, resource.RLIMIT_CPU, (seconds, seconds))


def each(count, pattern, separator=","):
    """`pattern` for each number, which it has as {0}, with the next one as {1}."""
    return separator.join(pattern.format(number, number + 1) for number in range(count))


def cube(keys):
    return f"{MODEL}cubes: {{c: {{model: m, {keys}}}}}"


def write_table(folder):
    (folder / "t.csv").write_text(f"{each(70, 'c{0}')}\n{each(70, '{0}')}\n")


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    write_table(folder)
    with closing(Children(folder)) as children:
        home = Home(folder, children)
        home.apply(MODEL)
        yield home


@pytest.fixture(scope="module")
def server(project):
    started = project.serve()
    cap(started.child.process.pid, seconds=120)
    return started


def check_limit(run, make, within, past, words):
    if within:
        run(make(within), check=True)
    done = run(make(past), check=False)
    assert done.returncode == 1
    assert words in done.stderr
    assert len(done.stderr) < 5000


# Each has what to make of a size, a size that works, one that does not, and what the refusal says.
STATEMENTS = {
    "brackets": (lambda n: f"SELECT {'(' * n}1{')' * n}", 990, 10**6, "1,000 levels"),
    "unions": (lambda n: each(n, "SELECT {0}", " UNION ALL "), 900, 10**4, "1,000 levels"),
    "ors": (lambda n: f"FROM t WHERE {each(n, 'c1 = {0}', ' OR ')}", 10**4, 60_000, "50,000 ANDs and ORs"),
    "with": (lambda n: f"WITH {each(n, 'a{0} AS (SELECT 1)')} FROM a0", 300, 10**4, "1,000 WITH clauses"),
    "macros": (lambda n: f"SELECT {'nullif(' * n}c1{', 1)' * n} FROM t", 10, 40, "50,000 calls"),
    "aliases": (lambda n: f"SELECT c1 a0, {each(n, 'a{0} + a{0} a{1}')} FROM t", 10, 40, "50,000 calls"),
    "joins": (
        lambda n: f"SELECT 1 FROM t t0 {each(n, 'JOIN t t{1} USING (c1)', ' ')}",
        30,
        128,
        "128 tables",
    ),
    "scalars": (lambda n: f"SELECT {'(SELECT ' * n}1{')' * n}", 20, 100, "20 aggregations"),
    "aggregations": (
        lambda n: f"WITH a0 AS (FROM t), {each(n, 'a{1} AS (SELECT c1 FROM a{0} GROUP BY 1)')} FROM a{n}",
        20,
        21,
        "20 aggregations",
    ),
    "cube": (lambda n: f"SELECT 1 FROM t GROUP BY CUBE ({each(n, 'c{0}')})", 6, 40, "65535"),
    "rollup": (
        lambda n: f"SELECT 1 FROM t GROUP BY ROLLUP ({each(n, 'c1 + {0}')})",
        50,
        1100,
        "grouping sets",
    ),
    "variant": (lambda n: f"SELECT (SELECT [{n}::JSON]::VARIANT)", None, 1, "VARIANT"),
} | {
    call: (
        lambda n, call=call: (
            "SELECT " + call.replace("?", f"repeat('[', {n}) || '\"INT\"' || repeat(']', {n})")
        ),
        100,
        10**6,
        "at most 1000 deep",
    )
    for call in ["json_structure(?)", "json_contains(?, '1')", "json_merge_patch(?, ?)", "from_json('1', ?)"]
}

DEFINITIONS = {
    "size": (lambda n: MODEL + "# comment\n" * (n // 10), 16 * 10**6, 17 * 10**6, "16.0 MB"),
    "nesting": (lambda n: "- " * n, None, 10**6, "32 deep"),
    "brackets": (lambda n: "a: " + "[" * n, None, 10**7, "commas and brackets"),
    "aliases": (
        lambda n: "a0: &a0 x\n" + each(n, "a{1}: &a{1} [*a{0}, *a{0}]", "\n"),
        None,
        60,
        "aliases expanded",
    ),
    "dimensions": (
        lambda n: cube(f"dimensions: [{each(n, 'c{0}')}], cuboids: [[c1]]"),
        64,
        65,
        "limit is 64",
    ),
    "measures": (
        lambda n: cube(f"dimensions: [c1], measures: [{each(n, 'MAX(c2 + {0})')}]"),
        3000,
        10**5,
        "10,000",
    ),
    "cuboids": (
        lambda n: cube(f"dimensions: &all [{each(n, 'c{0}')}], aggregation_groups: [{{includes: *all}}]"),
        15,
        64,
        "32,768",
    ),
    "views": (
        lambda n: f"{MODEL}views: {{v0: SELECT 1, {each(n, 'v{1}: FROM v{0} UNION ALL FROM v{0}')}}}",
        8,
        40,
        "50,000 calls",
    ),
}

FILES = {
    "columns": (lambda n: f"{each(n, 'c{0}')}\n{each(n, '{0}')}\n", 10**4, 10**4 + 1, "10,000 columns"),
    "keys": (lambda n: each(n, '{{"k{0}": 1}}', "\n"), 1000, 10**5, "10,000 columns"),
    "row": (lambda n: "a,b\n1,x\n2,y\n3,z\n4," + "x" * n, 16 * 10**6, 17 * 10**6, "16 MB"),
    "object": (lambda n: json.dumps({"a": "x" * n}), 16 * 10**6, 17 * 10**6, "16 MB"),
    "nesting": (lambda n: f'{{"a": {"[" * n}{"]" * n}}}', 999, 10**6, "1000 deep"),
    "inflation": (lambda n: gzip.compress(b"x" * 10**7) * n, None, 1000, "first rows"),
}


def session(**members):
    return "POST", "/api/session", {"json": members}


def user(name, password=PASSWORD):
    return "POST", "/api/users", {"json": {"name": name, "password": password}}


def saved(name, sql):
    return "POST", "/api/saved_queries", {"json": {"project": "p", "name": name, "sql": sql}}


def health(headers):
    return "GET", "/api/health", {"headers": headers}


# Each has the request for a size, a size that works, one that does not, and the refusal's status and words.
REQUESTS = {
    "head": (lambda n: health({"A": "x" * n}), 65_000, 66_000, 431, "64"),
    "headers": (lambda n: health({f"A{at}": "x" for at in range(n)}), 190, 201, 431, "200"),
    "body": (lambda n: session(a="x" * n), 16 * 10**6, 17 * 10**6, 413, "16"),
    "nesting": (
        lambda n: (
            "POST",
            "/api/session",
            {"data": f'{{"a": {"[" * n}{"]" * n}}}', "headers": {"Content-Type": "application/json"}},
        ),
        99,
        10**6,
        400,
        "100 deep",
    ),
    "values": (lambda n: session(a=[0] * n), 999_000, 10**6 + 1, 400, "1,000,000 values"),
    "members": (lambda n: session(**{f"k{at}": 0 for at in range(n)}), 2000, 10**5, 400, "2,000 of them"),
    "user": (lambda n: user("u" * n), 256, 10**6, 400, "256 bytes"),
    "group": (lambda n: ("POST", "/api/groups", {"json": {"name": "g" * n}}), 256, 257, 400, "256 bytes"),
    "password": (lambda n: user(f"p{n}", "x" * n), 1024, 1025, 400, "8 to 1024"),
    "saved_name": (lambda n: saved("q" * n, "SELECT 1"), 200, 201, 422, "200 bytes"),
    "saved_text": (lambda n: saved("q", "x" * n), 256 << 10, (256 << 10) + 1, 422, "256"),
    "rule": (
        lambda n: (
            "PUT",
            "/api/projects/p/rules/group/ALL_USERS/t",
            {"json": {"rows": f"c1 IN ({'1,' * (n // 2)}1)"}},
        ),
        10**5,
        2 * 10**6,
        422,
        "1,048,576 bytes",
    ),
}

LONG = "x" * 1000

# Each has a script for the PostgreSQL port, and the rest as in STATEMENTS.
SCRIPTS = {
    "nesting": (lambda n: f"SELECT {'(' * n}1{')' * n}", 399, 10**6, "400 deep"),
    "cursors": (lambda n: each(n, "DECLARE c{0} CURSOR FOR SELECT 1", ";"), 64, 65, "64 cursors"),
    "savepoints": (lambda n: "BEGIN;" + "SAVEPOINT s;" * n, 10**4, 10**4 + 1, "10000 savepoints"),
    "saved_settings": (
        lambda n: "BEGIN;" + each(99, f"SET a.b{{0}} = {LONG};", "") + "SAVEPOINT s;" * n,
        500,
        1000,
        "64 MB of settings",
    ),
    "settings": (lambda n: each(n, "SET a.b{0} = 1", ";"), 100, 101, "100 settings"),
    "setting": (lambda n: f"SET a.b = {'x' * n}", 1021, 10**6, "1024 bytes"),
    "name": (lambda n: f"BEGIN; SAVEPOINT {'x' * n}", 1024, 1025, "1024 bytes"),
    "template": (lambda n: f"SELECT to_char(current_date, 'YYYY{'-' * n}')", 1020, 1021, "1024 bytes"),
    "respelling": (
        lambda n: f"SET a.b = {LONG}; SELECT 'x' LIKE ''" + " || current_setting('a.b')" * n,
        100,
        40_000,
        "written out",
    ),
    "columns": (lambda n: f"SELECT {each(n // 70, '*')} FROM t", 2000, 33_000, "32767 columns"),
    "catalog": (lambda n: f"SELECT length(repeat('x', {n})) FROM pg_class", 10**6, 10**9, "256 MB"),
}


@pytest.mark.parametrize("case", STATEMENTS)
def test_a_statement(project, case):
    def run(sql, check):
        (project.folder / "query.sql").write_text(sql)
        return project.run("sql", "--format", "csv", "--file", "query.sql", check=check, preexec_fn=cap)

    check_limit(run, *STATEMENTS[case])


def test_an_in_list_has_no_limit(project):
    (project.folder / "query.sql").write_text(f"SELECT c2 FROM t WHERE c1 IN ({each(60_000, 'abs({0})')})")
    assert project.run("sql", "--format", "csv", "--file", "query.sql", preexec_fn=cap).stdout == "c2\n2\n"


@pytest.mark.parametrize("case", DEFINITIONS)
def test_a_definition(home, case):
    write_table(home.folder)
    check_limit(lambda yaml, check: home.apply(yaml, check=check, preexec_fn=cap), *DEFINITIONS[case])


@pytest.mark.parametrize("case", FILES)
def test_a_file(home, case):
    def run(contents, check):
        (home.folder / "t.csv").write_bytes(contents if isinstance(contents, bytes) else contents.encode())
        return home.apply(MODEL, check=check, preexec_fn=cap)

    check_limit(run, *FILES[case])


@pytest.mark.parametrize("case", REQUESTS)
def test_a_request(server, case):
    make, within, past, status, words = REQUESTS[case]
    accepted, refused = (
        server.request(method, path, **more) for method, path, more in map(make, (within, past))
    )
    assert accepted.ok, accepted.text
    assert refused.status_code == status
    assert words in refused.json()["message"]
    assert len(refused.text) < 5000


@pytest.mark.parametrize(
    ("path", "members", "limit", "words"),
    [
        ("/api/me/tokens", {}, 100, "100 tokens"),
        ("/api/saved_queries", {"project": "p", "sql": "SELECT 1"}, 1000, "1,000 queries"),
    ],
)
def test_what_a_user_keeps(server, path, members, limit, words):
    for number in range(limit - len(server.call("GET", path))):
        server.call("POST", path, members | {"name": f"n{number}"})
    refused = server.request("POST", path, json=members | {"name": "more"})
    assert refused.status_code == 422 and words in refused.text


@pytest.mark.parametrize("case", SCRIPTS)
def test_a_script_on_the_postgresql_port(server, case):
    make, within, past, words = SCRIPTS[case]
    with connect(server, dbname="p") as connection:
        connection.execute(make(within))
    with closing(connect(server, dbname="p")) as connection:
        with pytest.raises(psycopg.errors.ProgramLimitExceeded, match=words):
            connection.execute(make(past))
        connection.execute("ROLLBACK")


def test_rows_wait_in_bounded_memory_for_slow_ones_before_them(home):
    home.write_files("COPY (FROM range(1500000) t(i)) TO 'r.parquet' (ROW_GROUP_SIZE 50000)")
    home.apply("project: p\ntables: {r: {path: r.parquet}}")
    server = home.serve(configuration={"queries": {"memory": "200MB"}})
    slow_at_first = "CASE WHEN i < 50000 THEN length(sha256(repeat(i::VARCHAR, 500))) END"
    body = {"sql": f"SELECT i, repeat('x', 400) || i, {slow_at_first} FROM r", "format": "csv"}
    for _ in range(2):
        lines = server.request("POST", "/api/query", json=body, stream=True).iter_lines(1 << 20)
        next(lines)
        assert [int(line[: line.index(b",")]) for line in lines if line] == list(range(1500000))


def test_a_driver_hears_why_its_message_is_too_long(server):
    with connect(server, dbname="p") as connection:
        connection.execute("SELECT 1" + " " * 16 * 10**6)
        with pytest.raises(psycopg.errors.ProtocolViolation, match="16777216"):
            connection.execute("SELECT 1" + " " * 60 * 10**6)


def test_the_statements_and_portals_of_a_session(server):
    text = "x" * 16 * 10**6
    value = struct.pack("!hhi", 0, 1, len(text)) + text.encode()
    statements = [message("P", f"s{number}", f"SELECT '{text}'", b"\0\0") for number in range(5)]
    portals = [message("B", f"p{number}", "", value, b"\0\0") for number in range(5)]
    with connect(server, dbname="p") as connection:
        wire = Wire.of(connection)
        assert wire.exchange(*statements, message("S")) == "1111E(54000)Z"
        assert (
            wire.exchange(message("P", "", "SELECT $1", b"\0\0"), *portals, message("S")) == "12222E(54000)Z"
        )


def test_the_columns_that_statements_describe_count_towards_their_limit(server):
    wide = (
        "SELECT " + ", ".join(["*"] * 100) + " FROM (SELECT " + ", ".join(f"1 c{n}" for n in range(100)) + ")"
    )
    filler = [message("P", f"s{number}", f"SELECT '{'x' * 16_760_000}'", b"\0\0") for number in range(4)]
    with connect(server, dbname="p") as connection:
        wire = Wire.of(connection)
        assert wire.exchange(*filler, message("P", "wide", wide, b"\0\0"), message("S")) == "11111Z"
        assert wire.exchange(message("D", b"S", "wide"), message("S")).endswith("E(54000)Z")


def test_a_statement_takes_as_many_parameters_as_a_message_can_count(server):
    with connect(server, dbname="p") as connection:
        sql = f"SELECT c2 FROM t WHERE c1 IN ({each(65_535, '%s')})"
        assert connection.execute(sql, range(65_535)).fetchall() == [(2,)]
        with pytest.raises(psycopg.errors.SyntaxError, match="65535"):
            connection.execute("SELECT $65536")
