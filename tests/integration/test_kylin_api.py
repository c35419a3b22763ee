"""Kylin's routes for tables, cubes and jobs, as curl in a nightly script uses them."""

import json
import subprocess

import pytest
from harness import PASSWORD, wait_until

ORDERS = """
COPY (
  SELECT order_id::BIGINT AS order_id, region_id, amount::DECIMAL(18,2) AS amount, dt
  FROM (VALUES (0, 1, 5.00, '2023-12-31'), (1, 1, 100.00, '2024-01-01'), (2, 2, 250.50, '2024-01-01'),
               (3, 1, 80.25, '2024-01-02'), (4, 2, 19.99, '2024-01-03')) t(order_id, region_id, amount, dt)
) TO 'fact_sales' (FORMAT parquet, PARTITION_BY (dt));
"""
RETAIL = """
project: retail
tables:
  fact_sales: {path: fact_sales/}
models:
  sales: {fact: fact_sales, partition: {column: dt}}
cubes:
  sales_cube: {model: sales, dimensions: [dt, region_id], measures: [SUM(amount)]}
"""
CUBE = "/cubes/sales_cube"
JANUARY = 1704067200000
DAY = 86400000


class Curl:
    def __init__(self, server):
        self.server = server

    def send(self, method, path, body=None):
        """The status, and the JSON or None."""
        command = ["curl", "-sS", "-u", f"ADMIN:{PASSWORD}", "-X", method, "-w", "%{http_code}"]
        if body is not None:
            command += ["-H", "Content-Type: application/json", "-d", json.dumps(body)]
        reply = subprocess.check_output([*command, f"{self.server.url}/kylin/api{path}"], text=True)
        return int(reply[-3:]), json.loads(reply[:-3] or "null")

    def __call__(self, method, path, body=None):
        status, reply = self.send(method, path, body)
        assert status == 200, reply
        return reply

    def wait(self, job):
        def ended():
            now = self("GET", f"/jobs/{job['uuid']}")
            return now["job_status"] not in ("PENDING", "RUNNING") and now

        return wait_until(ended, "the job")

    def run(self, action, body):
        job = self.wait(self("PUT", f"{CUBE}/{action}", body))
        assert (job["job_status"], job["progress"]) == ("FINISHED", 100), job
        return job

    def build_day(self, day):
        return self.run("build", {"startTime": JANUARY + day * DAY, "endTime": JANUARY + (day + 1) * DAY})

    def segments(self):
        return [segment["name"] for segment in self("GET", CUBE)["segments"]]


@pytest.fixture
def curl(home):
    home.write_files(ORDERS)
    home.apply(RETAIL)
    return Curl(home.serve())


def test_the_daily_walk_through(curl):
    assert curl("POST", "/tables/refresh") == {"result.loaded": ["DEFAULT.fact_sales"], "result.unloaded": []}
    assert curl("GET", CUBE)["status"] == "DISABLED"
    curl.run("build", {"startTime": "", "endTime": "20240101000000", "buildType": "BUILD"})
    curl.run("build", {"startTime": "20240101000000", "endTime": "20240102000000", "buildType": "BUILD"})
    job = curl.run("build", {"startTime": "", "endTime": "20240104000000"})
    assert curl.segments() == [
        "00000000000000_20240101000000",
        "20240101000000_20240102000000",
        "20240102000000_20240104000000",
    ]
    assert job["related_segment"] == curl("GET", CUBE)["segments"][2]["uuid"]
    assert curl("GET", f"/jobs/{job['uuid']}/steps/{job['steps'][0]['id']}/output")["cmd_output"]

    curl.run("merge", {"mergeStartTime": "20240101000000", "mergeEndTime": "20240104000000"})
    assert curl.segments() == ["00000000000000_20240101000000", "20240101000000_20240104000000"]
    cube = curl("GET", "/cubes?cubeName=SALES")[0]
    assert (cube["status"], cube["input_records_count"]) == ("READY", 5)

    sql = "SELECT region_id, SUM(amount) FROM fact_sales GROUP BY 1 ORDER BY 1"
    answer = curl("POST", "/query", {"sql": sql, "project": "retail"})
    assert answer["results"] == [["1", "185.25"], ["2", "270.49"]]
    assert (answer["cube"], answer["pushDown"]) == ("CUBE[name=sales_cube]", False)
    assert len(curl("GET", "/jobs?projectName=retail&status=4,8&timeFilter=0")) == 4
    assert curl("GET", "/jobs?status=0") == []
    assert curl("GET", "/jobs/overview")["FINISHED"] == 4


def test_a_failed_range_is_tried_again_without_discarding_its_job(curl):
    curl.build_day(0)
    broken = curl.server.home.folder / "fact_sales/dt=2024-01-02/broken.parquet"
    broken.write_text("not Parquet")
    request = {"startTime": 0, "endTime": JANUARY + 2 * DAY, "buildType": "BUILD"}
    failed = curl.wait(curl("PUT", f"{CUBE}/rebuild", request))
    assert failed["job_status"] == "ERROR"
    assert "broken.parquet" in failed["error"]
    broken.unlink()
    curl.run("rebuild", request)
    assert curl.segments() == ["20240101000000_20240102000000", "20240102000000_20240103000000"]


def test_holes_are_listed_and_filled_and_a_purged_cube_comes_back(curl):
    curl.build_day(0)
    curl.build_day(2)
    assert [hole["date_range_start"] for hole in curl("GET", f"{CUBE}/holes")] == [JANUARY + DAY]
    curl.wait(*curl("PUT", f"{CUBE}/holes"))
    first = curl("GET", CUBE)["segments"][0]
    sql = curl("GET", f"{CUBE}/segs/{first['name']}/sql")["sql"]
    assert len(curl.server.query(sql)["rows"]) == first["input_records"] == 2
    assert len(curl("DELETE", f"{CUBE}/segs2/{first['uuid']}")["segments"]) == 2

    assert curl.send("PUT", f"{CUBE}/purge")[0] == 500
    assert curl("PUT", f"{CUBE}/disable")["status"] == "DISABLED"
    assert curl("PUT", f"{CUBE}/purge")["segments"] == []
    curl.build_day(0)
    assert curl("GET", CUBE)["status"] == "READY"


def test_a_built_cube_takes_a_new_measure(curl):
    curl.build_day(0)
    descriptor = curl("GET", "/cube_desc/sales_cube/desc")
    parameter = {"type": "column", "value": "FACT_SALES.AMOUNT"}
    descriptor["measures"].append({"name": "MOST", "function": {"expression": "MAX", "parameter": parameter}})
    request = {"project": "retail", "cubeName": "sales_cube", "cubeDescData": json.dumps(descriptor)}
    assert curl("PUT", "/cubes", request)["successful"]
    assert not curl("POST", "/cubes", request)["successful"]
    curl.build_day(0)
    answer = curl.server.query("SELECT MAX(amount) FROM fact_sales WHERE dt = '2024-01-01'")
    assert (answer["rows"], answer["route"]) == ([[250.5]], "cube")


def test_refusals_have_the_statuses_that_clients_expect(curl):
    for method, path, body, status in [
        ("GET", "/cubes/nope", None, 404),
        ("PUT", "/cubes/nope/build", {}, 500),
        ("PUT", f"{CUBE}/build", {"endTime": "20241301000000"}, 500),
        ("PUT", f"{CUBE}/build", {"endTime": "202401010000000"}, 500),
        ("PUT", f"{CUBE}/build", {"endTime": "tomorrow"}, 500),
        ("PUT", f"{CUBE}/merge", {}, 500),
        ("PUT", f"{CUBE}/clone", {"cubeName": "no way"}, 400),
        ("DELETE", f"{CUBE}/segs/nope", None, 404),
        ("DELETE", "/models/sales", None, 500),
        ("DELETE", "/tables/DEFAULT.FACT_SALES/retail", None, 500),
        ("PUT", "/jobs/nope/cancel", None, 500),
    ]:
        found, reply = curl.send(method, path, body)
        assert (found, reply["code"]) == (status, "999"), (path, reply)
    for path in ("/cube_desc/nope", "/cube_desc/nope/desc", "/jobs/nope", "/jobs/77"):
        assert curl.send("GET", path) == (200, None)
    assert not curl("POST", "/models", {"project": "retail", "modelDescData": "{"})["successful"]
    assert curl("GET", "/jobs") == []


def test_cubits_own_routes_show_gaps_stale_segments_and_jobs(curl):
    server, cube = curl.server, "/api/projects/retail/cubes/sales_cube"
    for start, end in [("2024-01-01", "2024-01-02"), ("2024-01-03", "2024-01-04")]:
        job = server.call("POST", f"{cube}/build", {"from": start, "to": end})
        curl.wait({"uuid": job["id"]})
    shown = server.call("GET", f"/api/jobs/{job['id']}")
    assert (shown["status"], shown["kind"]) == ("finished", "build")
    assert shown["steps"]
    assert server.call("GET", "/api/jobs?project=retail&status=finished")["total"] == 2
    assert server.call("POST", f"{cube}/verify")["compared"] == 2

    late = "COPY (SELECT 9::BIGINT AS order_id, 1 AS region_id, 1::DECIMAL(18,2) AS amount)"
    server.home.write_files(f"{late} TO 'fact_sales/dt=2024-01-03/late.parquet';")
    listing = server.call("GET", f"{cube}/segments")
    assert [bool(segment["stale"]) for segment in listing["segments"]] == [False, True]
    assert listing["gaps"] == [{"from": "2024-01-02T00:00:00.000Z", "to": "2024-01-03T00:00:00.000Z"}]

    deleted = server.call("DELETE", f"{cube}/segments", params={"from": listing["gaps"][0]["from"]})
    assert deleted == {"deleted": ["20240103000000_20240104000000"]}
    shown = server.call("GET", cube)
    assert (shown["status"], shown["segments"], shown["rows"]) == ("ready", 1, 2)
