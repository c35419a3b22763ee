"""Fixtures. Whatever they start is killed when the test, or for `shop_server` the module, ends."""

import os
from contextlib import closing

import pytest
from database_servers import SECRET, Database, MariaDb, PostgreSql, Sqlite
from harness import Certificate, Children, Home, Webhook, install
from object_store import ObjectStore

os.environ["no_proxy"] = os.environ["NO_PROXY"] = "127.0.0.1,localhost," + os.environ.get("no_proxy", "")


@pytest.fixture
def children(tmp_path):
    with closing(Children(tmp_path)) as started:
        yield started


@pytest.fixture(scope="module")
def module_children(tmp_path_factory):
    with closing(Children(tmp_path_factory.mktemp("module"))) as started:
        yield started


@pytest.fixture
def home(tmp_path, children):
    """An empty one."""
    return Home(tmp_path, children)


@pytest.fixture
def webhook():
    with Webhook() as listening:
        yield listening


@pytest.fixture(scope="module")
def shop_server(tmp_path_factory, module_children):
    """Serves the shop, with its cube built, to all the tests of a module."""
    return Home(tmp_path_factory.mktemp("shop"), module_children).add_shop().serve()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("tls"))


@pytest.fixture(scope="session")
def shared_store(tmp_path_factory):
    """One serves all tests, as it takes no object in its first 15 seconds."""
    with closing(Children(tmp_path_factory.mktemp("store"))) as started:
        yield ObjectStore(started.folder, started)


@pytest.fixture
def store(shared_store, monkeypatch, tmp_path):
    """An S3 server, which the programs that the test starts will use."""
    for name, value in (shared_store.env | {"CUBIT_CACHE": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    return shared_store


@pytest.fixture(scope="module")
def servers(module_children):
    install("databases")
    with (
        closing(PostgreSql(module_children)) as a,
        closing(MariaDb(module_children)) as b,
        closing(Sqlite(None)) as c,
    ):
        yield {server.kind: server for server in (a, b, c)}


@pytest.fixture
def erp_password(monkeypatch):
    monkeypatch.setenv("ERP_PASSWORD", SECRET)


@pytest.fixture
def postgresql(servers):
    return Database(servers["postgresql"])
