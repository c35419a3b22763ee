"""Source files and segments in a real S3 server."""

import gzip
import http.client
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import Home
from object_store import SECRET

TOTAL = "SELECT count(*), sum(amount) FROM sales"
BY_COUNTRY = "SELECT country, sum(amount) FROM sales JOIN shops ON shop_id = shops.id GROUP BY 1 ORDER BY 1"


def define(home, path):
    return home.apply(
        f"""tables: {{sales: {{path: "{path}"}}}}
models: {{star: {{fact: sales, partition: {{column: dt}}}}}}
cubes: {{c: {{model: star, dimensions: [dt, item], measures: [SUM(amount)]}}}}""",
        check=False,
    )


def answer(home, *words):
    result = home.sql(TOTAL, *words)
    return result["route"], *result["rows"][0]


def test_a_cube_follows_files_in_a_bucket(store, home):
    home.write_files("COPY (SELECT 'tea' AS item, n AS amount FROM range(300000) t(n)) TO 'day.parquet'")
    day = (home.folder / "day.parquet").read_bytes()
    whole = sum(range(300000))
    store.put("a b/ü+&/dt=2024-01-01/0.parquet", day)
    store.put("a b/ü+&/dt=2024-01-01/_temporary/1.parquet", day)
    store.put("a b/ü+&2/dt=2024-01-01/0.parquet", day)
    assert define(home, "s3://lake/a b/ü+&").returncode == 0
    home.run("build", "c")
    assert answer(home) == ("cube", 300000, whole)

    store.put("a b/ü+&/dt=2024-01-02/0.parquet", day)
    assert answer(home) == ("mixed", 600000, 2 * whole)
    home.run("build", "c")
    assert answer(home) == ("cube", 600000, 2 * whole)
    assert answer(home, "--no-cube") == ("source", 600000, 2 * whole)


def test_text_files_are_read_whole_or_refused_and_listings_have_pages(store, home):
    for number in range(1001):
        store.put(f"text/{number}.crc", b"")
    rows = gzip.compress(b"dt,item,amount\n" + b"2024-01-01,tea,2\n" * 100000)
    store.put("text/z.csv.gz", rows)
    assert define(home, "s3://lake/text/*.gz").returncode == 0
    assert answer(home) == ("source", 100000, 200000)

    store.put("text/z.csv.gz", rows[:-100])
    assert "cut short" in home.run("sql", TOTAL, check=False).stderr


def test_wrong_credentials_and_paths_are_named_without_the_secret(store, home, monkeypatch):
    assert "s3://lake/nothing" in define(home, "s3://lake/nothing").stderr
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET + "x")
    error = define(home, "s3://lake/text/").stderr
    assert "SignatureDoesNotMatch" in error
    assert SECRET not in error


def test_segments_move_to_a_bucket_and_back(store, home, children, monkeypatch):
    home.add_shop()
    rows = home.sql(BY_COUNTRY)["rows"]
    home.run("storage", "move", "s3://lake/moved")
    assert not list((home.path / "segments").iterdir())
    other = Home(home.folder / "other", children)
    other.folder.mkdir()
    assert "not empty" in other.run("storage", "move", "s3://lake/moved", check=False).stderr

    monkeypatch.setenv("CUBIT_CACHE_SIZE", "100kB")
    home.run("refresh", "sales_cube")
    home.run("merge", "sales_cube")
    home.run("verify", "sales_cube")
    home.run("backup", "saved")
    server = home.serve()
    for _ in range(3):
        reply = server.query(BY_COUNTRY, use_cache=False)
        assert (reply["route"], reply["rows"]) == ("cube", rows)
    server.stop()

    home.run("storage", "move", "local")
    assert store.keys("moved/") == []
    other.run("restore", home.folder / "saved")
    assert (
        home.sql(BY_COUNTRY, "--no-pushdown")["rows"]
        == other.sql(BY_COUNTRY, "--no-pushdown")["rows"]
        == rows
    )


class Gateway(BaseHTTPRequestHandler):
    """Adds to the store what AWS does now and then: the bucket is elsewhere, and replies get cut or lost."""

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if "/eu-north-1/" not in self.headers["Authorization"]:
            return self.reply(301, [("x-amz-bucket-region", "eu-north-1"), ("Content-Length", "0")], b"")
        if self.command == "POST" and self.path in self.server.completed:
            return self.reply(404, [("Content-Length", "0")], b"")
        if self.command == "POST" and "uploadId" in self.path and self.path not in self.server.cut:
            self.server.cut.add(self.path)
            return self.reply(200, [], b"  ")
        store = http.client.HTTPConnection(self.server.store)
        store.request(self.command, self.path, body, self.headers)
        with store.getresponse() as reply:
            if self.command == "POST" and "uploadId" in self.path:
                return self.server.completed.add(self.path)
            headers = [header for header in reply.getheaders() if header[0] != "Transfer-Encoding"]
            return self.reply(reply.status, headers, reply.read())

    def reply(self, status, headers, body):
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay  # noqa: N815


@contextmanager
def endpoint(handler, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        monkeypatch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{server.server_port}")
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def gateway(store, monkeypatch):
    with endpoint(Gateway, monkeypatch) as server:
        server.store, server.completed = store.env["AWS_ENDPOINT_URL"].removeprefix("http://"), set()
        server.cut = set()
        yield server


def test_a_large_segment_goes_up_in_parts_though_its_bucket_is_elsewhere_and_a_reply_is_lost(
    store, gateway, home
):
    rows = "SELECT DATE '2024-01-01' AS dt, sha256(n::VARCHAR) AS item, 1 AS amount FROM range(1200000) t(n)"
    home.write_files(f"COPY ({rows}) TO 'wide.parquet'")
    home.run("storage", "move", "s3://lake/large")
    define(home, "wide.parquet")
    home.run("build", "c")
    [segment] = [key for key in store.keys("large/") if "home-" not in key]
    assert "-" in store.client.head_object(Bucket="lake", Key=segment)["ETag"], "it has several parts"
    assert gateway.completed
    one = home.sql("SELECT sum(amount) FROM sales WHERE item = sha256('777')")
    assert (one["route"], one["rows"]) == ("cube", [[1]])


def test_a_key_with_a_doubled_slash_is_in_its_folder(home, monkeypatch):
    """SeaweedFS would tidy such keys, which AWS keeps as they are."""
    rows = b"dt,item,amount\n2024-01-01,tea,2\n"
    keys = ["sales//2.csv", "sales/1.csv", "sales/more///3.csv", "sales//_log", "sales/_log"]

    class Untidy(Gateway):
        def do_GET(self):
            if "list-type" in self.path:
                entry = "<Contents><Key>{}</Key><Size>{}</Size><ETag>1</ETag></Contents>"
                entries = "".join(entry.format(key, len(rows)) for key in keys)
                body = f"<ListBucketResult><IsTruncated>false</IsTruncated>{entries}</ListBucketResult>"
                return self.reply(200, [("Content-Length", len(body))], body.encode())
            if self.path.removeprefix("/lake/") not in keys:
                return self.reply(404, [("Content-Length", 0)], b"")
            first, last = map(int, self.headers.get("Range", "bytes=0-99").removeprefix("bytes=").split("-"))
            body = rows[first : last + 1]
            headers = [("Content-Length", len(body)), ("ETag", "1")]
            return self.reply(
                206 if "Range" in self.headers else 200, headers, body * (self.command == "GET")
            )

        do_HEAD = do_GET  # noqa: N815

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "any")
    with endpoint(Untidy, monkeypatch):
        assert define(home, "s3://lake/sales").stderr == ""
        assert answer(home) == ("source", 3, 6)
        assert define(home, "s3://lake/sales/more//").stderr == ""
        assert answer(home) == ("source", 1, 2)
        define(home, "s3://lake/sales/*.csv")
        keys.append("sales/2.csv")
        assert "doubled slash" in home.run("sql", TOTAL, check=False).stderr


@pytest.mark.parametrize(
    ("status", "code", "remedy"),
    [(403, "RequestTimeTooSkewed", "clock"), (400, "ExpiredToken", "AWS_SESSION_TOKEN")],
)
def test_a_refusal_names_its_remedy_and_not_the_session_token(home, monkeypatch, status, code, remedy):
    seen = []

    class Refusing(BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(f"<Error><Code>{code}</Code><Token-0>{SECRET}</Token-0></Error>".encode())

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "any")
    monkeypatch.setenv("AWS_SESSION_TOKEN", SECRET)
    with endpoint(Refusing, monkeypatch):
        error = define(home, "s3://lake/sales/").stderr
    assert seen[0]["x-amz-security-token"] == SECRET
    assert "x-amz-security-token" in seen[0]["Authorization"], "it is signed"
    assert SECRET not in error
    assert remedy in error
