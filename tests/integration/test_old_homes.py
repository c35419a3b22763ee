"""Homes that earlier versions wrote, with homes/write-home, must open and stay whole."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import PASSWORD, Home

ARCHIVES = sorted((Path(__file__).parent / "homes").glob("*.tar.xz"))
WITH_USERS = [archive for archive in ARCHIVES if archive.name != "metastore-1.tar.xz"]


def of(archives):
    return pytest.mark.parametrize("archive", archives, ids=lambda archive: archive.name)


@pytest.fixture(params=["opened", "restored"])
def old(request, archive, tmp_path, children):
    subprocess.run(["tar", "--extract", "--no-same-owner", "--file", archive], cwd=tmp_path, check=True)
    home = Home(tmp_path, children)
    if request.param == "restored":
        home.path.rename(tmp_path / "backup")
        home.run("restore", "backup")
        shutil.rmtree(tmp_path / "backup")
    return home


def answers(home, name, option):
    return home.run("sql", option, "--format", "csv", "--file", f"{name}.sql").stdout


@of(ARCHIVES)
def test_it_keeps_its_answers_and_its_jobs(old):
    old.run("clean")
    for cube in ("exact", "sketches"):
        assert answers(old, cube, "--no-pushdown") == (old.folder / f"{cube}.csv").read_text()
        old.run("verify", cube)
    assert answers(old, "exact", "--no-cube") == (old.folder / "exact.csv").read_text()

    then = json.loads((old.folder / "jobs.json").read_text())
    now = json.loads(old.run("job", "list", "--format", "json").stdout)
    assert [{key: job[key] for key in then[0]} for job in now] == then


@of(ARCHIVES)
def test_a_new_day_joins_its_segments_and_its_global_dictionary(old):
    day = old.folder / "sales/dt=2024-01-04"
    day.mkdir()
    (day / "part.csv").write_text(
        "shop_id,channel,channel_name,buyer,product,amount,weight\n1,w,web,b700,1,2.50,1\n3,s,store,new,2,4.00,\n"
    )
    old.run("build", "exact")
    old.run("merge", "exact", "--force")
    assert len(json.loads(old.run("segments", "exact", "--format", "json").stdout)) == 1
    assert old.sql("SELECT COUNT(DISTINCT buyer) FROM sales", "--no-pushdown")["rows"] == [[2601]]
    assert answers(old, "exact", "--no-pushdown") == answers(old, "exact", "--no-cube")


@of(WITH_USERS)
def test_it_keeps_its_users_rules_and_history(old, monkeypatch):
    monkeypatch.chdir(old.folder)
    server = old.serve()
    assert "MIN(buyer)" in json.dumps(server.call("GET", "/api/projects/shop/history"))
    for secret in (PASSWORD, (old.folder / "token.txt").read_text().strip()):
        analyst = ("analyst", secret)
        assert server.query("SELECT DISTINCT channel FROM sales", auth=analyst)["rows"] == [["w"]]
        hidden = server.request("POST", "/api/query", auth=analyst, json={"sql": "SELECT weight FROM sales"})
        assert hidden.status_code == 400
