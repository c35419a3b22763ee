"""Fixtures. Whatever they start is killed when the test, or for `shop_server` the module, ends."""

import os
from contextlib import closing

import pytest
from harness import Certificate, Children, Home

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


@pytest.fixture(scope="module")
def shop_server(tmp_path_factory, module_children):
    """Serves the shop, with its cube built, to all the tests of a module."""
    return Home(tmp_path_factory.mktemp("shop"), module_children).add_shop().serve()


@pytest.fixture(scope="session")
def certificate(tmp_path_factory):
    return Certificate(tmp_path_factory.mktemp("tls"))
