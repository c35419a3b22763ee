"""The queue, schedules and the webhook of a real server, beside the command line."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import sales
from harness import wait_until


@pytest.fixture
def receiver():
    """Answers its first two requests with 503."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            server.calls.append((self.path, self.headers["Authorization"], body))
            self.send_response(503 if len(server.calls) <= 2 else 204)
            self.end_headers()

        def log_message(self, *words):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.calls = []
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def test_a_job_survives_a_kill_and_a_stop_and_obeys_the_command_line(home):
    rows = sales.SLOW_ROWS
    sales.add_day(home, 1, rows)
    home.apply(sales.SLOW_YAML % "")
    front = home.serve("--role", "query")
    number = sales.submit(front, 1)
    assert sales.job(home, number)["status"] == "PENDING"

    worker = home.serve()
    sales.wait_for_status(home, number, "RUNNING")
    worker.child.kill()
    assert sales.job(home, number)["status"] == "PENDING"

    worker = home.serve()
    sales.wait_for_status(home, number, "RUNNING")
    worker.stop()
    assert sales.job(home, number)["status"] == "PENDING"

    home.run("job", "pause", number)
    home.serve()
    assert "queue" in home.run("job", "resume", number).stderr
    assert sales.wait_for_status(home, number, "FINISHED")["submitter"] == "ADMIN"
    assert front.call("GET", f"/api/jobs/{number}")["status"] == "finished"
    answer = front.query(sales.TOTALS)
    assert (answer["rows"], answer["route"]) == ([sales.totals(1, rows)], "cube")


def test_new_files_are_built_by_themselves_and_idle_builds_leave_no_trace(home):
    def add_and_wait(day):
        sales.add_day(home, day, 100)
        wait_until(lambda: built() == day, f"day {day}")

    def built():
        return (
            sum(one["rows"] for one in json.loads(home.run("segments", "c", "--format", "json").stdout)) / 100
        )

    sales.add_day(home, 1, 100)
    home.apply(sales.YAML % ", schedule: on_change")
    server = home.serve(configuration={"jobs": {"poll_interval": "100ms"}})
    add_and_wait(2)
    home.apply(sales.YAML % ", schedule: 1s")
    time.sleep(1)  # For a build that finds nothing to do.
    add_and_wait(3)
    server.stop()
    finished = [job for job in sales.jobs(home) if job["status"] == "FINISHED"]
    assert {job["submitter"] for job in finished} == {"scheduler"}
    assert all(sales.log_of(home, job["id"]) for job in finished)


def test_the_webhook_hears_of_failures_and_staleness_and_its_secrets_stay_out_of_the_log(home, receiver):
    sales.add_day(home, 1, 100)
    home.apply(sales.YAML % "")
    home.run("build", "c")
    webhook = {
        "url": f"http://127.0.0.1:{receiver.server_port}/hush-1",
        "authorization": "Bearer ${HOOK_TOKEN}",
        "stale_after": "1s",
    }
    server = home.serve(configuration={"webhook": webhook}, env={"HOOK_TOKEN": "hush-2"})
    (home.folder / "sales/dt=2024-01-01/a.parquet").write_text("not Parquet")
    assert home.run("build", "c", check=False).returncode != 0

    wait_until(lambda: len(receiver.calls) >= 4, "two retries and a second event")
    assert {call[:2] for call in receiver.calls} == {("/hush-1", "Bearer hush-2")}
    events = [call[2] for call in receiver.calls]
    assert events[0] == events[1] == events[2]
    assert {(event["event"], event["cube"], event["job"]) for event in events} == {
        ("job_failed", "c", 2),
        ("cube_stale", "c", None),
    }
    assert "status 503" in server.child.output()
    assert "hush" not in server.child.output() + server.request("GET", "/kylin/api/admin/config").text
