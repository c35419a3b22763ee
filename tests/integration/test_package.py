"""The .deb and the tarball, unpacked outside the checkout."""

import re
import subprocess

import harness
import pytest
from harness import BUILD, ROOT, install

ON_ANY_SYSTEM = {"libc", "libcrypto", "libdl", "libgcc_s", "libm", "libpthread", "libssl", "libstdc++"}
FROM_DEBIAN = {"libfmt", "libsimdjson", "libtbb", "libyaml-cpp"}


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    install("package")
    folder = tmp_path_factory.mktemp("packages")
    output("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    return {kind: next(folder.glob(f"*.{kind}")) for kind in ("deb", "tar.gz")}


@pytest.fixture(scope="module", params=["deb", "tar.gz"])
def prefix(request, packages, tmp_path_factory):
    folder = tmp_path_factory.mktemp("moved here")
    if request.param == "deb":
        output("dpkg-deb", "--extract", packages["deb"], folder)
        return folder / "usr"
    output("tar", "-xf", packages["tar.gz"], "-C", folder, "--strip-components=1")
    return folder


def test_it_builds_a_cube_answers_from_it_and_serves_the_console(prefix, home, monkeypatch):
    links = home.folder / "links"
    links.mkdir()
    (links / "cubit").symlink_to(prefix / "bin/cubit")
    monkeypatch.setattr(harness, "BUILD", links)
    (home.folder / "sales.csv").write_text("region,amount\nnorth,1\nsouth,2\nnorth,4\n")
    home.apply("""
        tables: {sales: {path: sales.csv}}
        models: {star: {fact: sales}}
        cubes: {totals: {model: star, dimensions: [region], measures: [SUM(amount)]}}
    """)
    home.run("build", "totals")
    answer = home.sql("SELECT region, SUM(amount) FROM sales GROUP BY region ORDER BY region")
    assert (answer["route"], answer["rows"]) == ("cube", [["north", 5], ["south", 2]])

    server = home.serve()
    page = server.request("GET", "/", auth=None).text
    assert page == (prefix / "share/cubit/console/index.html").read_text()
    assert server.request("GET", re.search(r'src="(/assets/[^"]+)"', page)[1], auth=None).ok
    server.stop()


def test_its_libraries_come_from_itself_or_the_system(prefix):
    found = dict(re.findall(r"(\S+) => (.+?)(?: \(0x|\n)", output("ldd", prefix / "bin/cubit")))
    own = {name.split(".")[0] for name, path in found.items() if path.startswith(str(prefix))}
    beside = set() if prefix.name == "usr" else FROM_DEBIAN
    assert own == {"libduckdb"} | beside
    assert {name.split(".")[0] for name in found} - own <= ON_ANY_SYSTEM | FROM_DEBIAN
    assert all(path.startswith((str(prefix), "/lib", "/usr/lib")) for path in found.values())


def test_it_has_the_header_and_a_licence_for_each_static_library(prefix):
    assert (prefix / "include/cubit/parser.h").is_file()
    licences = " ".join(
        path.stem for path in (prefix / "share/doc/cubit/licenses").iterdir() if path.read_bytes()
    )
    static = re.search(
        r"foreach\(library (.*?)\)", (ROOT / "cmake/dependencies.cmake").read_text(), re.DOTALL
    )[1]
    for library in [*static.split(), "console", "croaring", "duckdb"]:
        assert library.split("_")[0].replace("tinfo", "ncurses") in licences


def test_bash_completes_commands(prefix):
    script = 'source "$0"; COMP_WORDS=(cubit job re); COMP_CWORD=2; _cubit "$1"; echo "${COMPREPLY[@]}"'
    completions = prefix / "share/bash-completion/completions/cubit"
    assert output("bash", "-c", script, completions, prefix / "bin/cubit") == "resume retry\n"


def test_the_deb_needs_or_recommends_each_library_that_is_loaded_on_first_use(packages):
    sources = "".join(path.read_text() for path in (ROOT / "src").rglob("*.[ch]pp"))
    loaded = set(re.findall(r'"(lib[a-z]+)[-.\d]*\.so\.\d+"', sources))
    recommends, depends = (
        set(re.findall(r"lib[a-z]+", output("dpkg-deb", "--field", packages["deb"], field)))
        for field in ("Recommends", "Depends")
    )
    assert recommends == loaded - depends
    assert {"libisal", "libyaml"} <= depends
    assert "/lib/cubit/libisal.so.2" in output("tar", "-tf", packages["tar.gz"])
