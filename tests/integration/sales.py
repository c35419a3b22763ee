"""A source that grows by days, and whose totals are known without asking cubit."""

import json

from harness import wait_until

YAML = """
project: shop
tables: {sales: {path: sales/}}
models: {star: {fact: sales, partition: {column: dt}}}
cubes:
  c: {model: star, dimensions: [dt, shop, item], measures: [SUM(amount), COUNT(DISTINCT buyer)]%s}
"""

# A day of this many rows takes about a second to build, so that a test can catch its job running.
SLOW_ROWS = 20_000
SLOW_YAML = YAML.replace("item]", 'item, "sha256(repeat(buyer, 1200))[1]"]')

TOTALS = "SELECT count(*), sum(amount), count(DISTINCT buyer) FROM sales"


def date(day):
    return f"2024-01-{day:02}"


def add_day(home, day, rows):
    """Each day has new buyers and some of the day before, so every build extends the global dictionary."""
    folder = home.folder / f"sales/dt={date(day)}"
    folder.mkdir(parents=True)
    columns = f"i % 97 AS shop, i * 7 % 1009 AS item, {day} AS amount, 'b' || i AS buyer"
    first = day * rows // 2
    home.write_files(f"COPY (SELECT {columns} FROM range({first}, {first + rows}) t(i)) TO 'day.parquet';")
    (home.folder / "day.parquet").rename(folder / "a.parquet")


def totals(days, rows):
    """What TOTALS gives for days 1 to `days`."""
    return [days * rows, rows * days * (days + 1) // 2, (days + 1) * rows // 2]


def submit(server, day):
    body = {
        "startTime": f"202401{day:02}000000",
        "endTime": f"202401{day + 1:02}000000",
        "buildType": "BUILD",
    }
    server.call("PUT", "/kylin/api/cubes/c/build", body)
    return jobs(server.home)[0]["id"]


def jobs(home):
    return json.loads(home.run("job", "list", "--format", "json").stdout)


def job(home, number):
    return json.loads(home.run("job", "show", number, "--format", "json").stdout)


def wait_for_status(home, number, status):
    return wait_until(
        lambda: (seen := job(home, number))["status"] == status and seen, f"job {number} to be {status}"
    )


def log_of(home, number):
    return [line["text"] for line in job(home, number)["log"]]
