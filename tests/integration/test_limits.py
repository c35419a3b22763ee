"""Near a limit of docs/limits.md a command works, and past it is refused, within caps on memory and time."""

import gzip
import json
import resource
from contextlib import closing

import pytest
from harness import Children, Home

MODEL = "project: p\ntables: {t: {path: t.csv}}\nmodels: {m: {fact: t}}\n"


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (8 << 30, 8 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))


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
