"""Cubes built from a real Kafka broker."""

import itertools
import json
import random
import re
import shutil
import threading
import time
from collections import Counter
from contextlib import closing

import pytest
from confluent_kafka import Producer, TopicPartition
from confluent_kafka.admin import (
    AdminClient,
    AlterConfigOpType,
    ConfigEntry,
    ConfigResource,
    NewPartitions,
    NewTopic,
)
from database_servers import Database, Sqlite
from harness import BUILD, ROOT, Child, failure, free_port, install, wait_until

SECRET = "hunter2-of-the-bus"
DAY = 86_400_000
NOON = 1_706_702_400_000  # 2024-01-31
TOTALS = "SELECT shop, count(*), sum(amount) FROM sales GROUP BY shop ORDER BY shop"
PROJECT = """
project: shop
sources:
  bus: {kafka: "ADDRESS"}
tables:
  sales: {source: bus, topic: TOPIC, timestamp: at,
          columns: {shop: INTEGER, amount: BIGINT, day_start: DATE}, TABLE}
models:
  star: {fact: sales, MODEL}
cubes:
  totals: {model: star, dimensions: [DIMENSIONS], measures: ["SUM(amount)"], CUBE}
"""


class Broker:
    def __init__(self, folder, children, certificate):
        self.children = children
        self.port, self.secure_port, controller = free_port(), free_port(), free_port()
        self.address = f"127.0.0.1:{self.port}"
        keys = folder / "keys.pem"
        keys.write_text(certificate.key.read_text() + certificate.path.read_text())
        listeners = {"PLAINTEXT": self.port, "SASL_SSL": self.secure_port, "CONTROLLER": controller}
        self.command = [
            *(ROOT / "scripts/kafka/run-broker", folder, self.port, controller),
            "listeners=" + ",".join(f"{name}://127.0.0.1:{port}" for name, port in listeners.items()),
            *("ssl.keystore.type=PEM", f"ssl.keystore.location={keys}", "sasl.enabled.mechanisms=PLAIN"),
            "listener.name.sasl_ssl.plain.sasl.jaas.config="
            f'org.apache.kafka.common.security.plain.PlainLoginModule required user_ann="{SECRET}";',
            "auto.create.topics.enable=false",
        ]
        self.settings = {"bootstrap.servers": self.address, "log_level": 0, "reconnect.backoff.max.ms": 200}
        self.names = itertools.count()
        assert Child([ROOT / "scripts/kafka/fetch-broker"], folder / "fetch.log").process.wait() == 0
        self.start()
        self.admin = AdminClient(self.settings)

    def start(self):
        self.child = self.children.start(self.command, port=self.port)

    def producer(self, **settings):
        return Producer(self.settings | {"enable.idempotence": True, "linger.ms": 1} | settings)


class Topic:
    """A new topic, which keeps the totals of the sales that were sent to it."""

    def __init__(self, broker, partitions=2):
        self.broker = broker
        self.name = f"topic-{next(broker.names)}"
        self.counts, self.amounts = Counter(), Counter()
        self.create(partitions)

    def create(self, partitions):
        self.broker.admin.create_topics([NewTopic(self.name, partitions)])[self.name].result()
        self.connect(partitions)

    def connect(self, partitions):
        self.partitions = partitions

        def is_ready():
            found = self.broker.admin.list_topics(self.name).topics[self.name].partitions
            return len(found) == partitions

        wait_until(is_ready, "the topic's partitions")
        self.producer = self.broker.producer()

    def recreate(self):
        self.broker.admin.delete_topics([self.name])[self.name].result()
        self.create(self.partitions)

    def remove_before(self, offset):
        """As retention does."""
        for done in self.broker.admin.delete_records([TopicPartition(self.name, 0, offset)]).values():
            done.result()

    def send_bytes(self, *messages):
        for message in messages:
            self.producer.produce(self.name, message, partition=0)
        assert self.producer.flush(60) == 0

    def send(self, count, at=NOON, producer=None, counts=True):
        producer = self.producer if producer is None else producer
        for number in range(count):
            sale = {"shop": number % 3, "amount": random.randrange(1000), "at": at}
            producer.produce(self.name, json.dumps(sale), partition=number % self.partitions)
            if counts:
                self.counts[sale["shop"]] += 1
                self.amounts[sale["shop"]] += sale["amount"]
        assert producer.flush(60) == 0

    def totals(self):
        return [[shop, self.counts[shop], self.amounts[shop]] for shop in sorted(self.counts)]

    def project(self, table="", model="", cube="", dimensions="day_start, shop"):
        words = {"ADDRESS": self.broker.address, "TOPIC": self.name, "TABLE": table, "MODEL": model}
        yaml = PROJECT
        for word, text in (words | {"CUBE": cube, "DIMENSIONS": dimensions}).items():
            yaml = yaml.replace(word, text)
        return yaml


@pytest.fixture(scope="module")
def broker(tmp_path_factory, module_children, certificate):
    return Broker(tmp_path_factory.mktemp("kafka"), module_children, certificate)


@pytest.fixture
def topic(broker):
    return Topic(broker)


def from_cube(home, sql=TOTALS):
    return home.sql(sql, "--no-pushdown")["rows"]


def listing(home, *words):
    return json.loads(home.run(*words, "--format", "json").stdout)


def segments(home):
    return [segment["name"] for segment in listing(home, "segments", "totals")]


def wait_for_cube(server, column, counts):
    def is_seen():
        answer = server.query(f"SELECT {column}, count(*) FROM star GROUP BY 1 ORDER BY 1")
        return (answer["route"], answer["rows"]) == ("cube", counts)

    wait_until(is_seen, counts)


def test_offsets_are_never_taken_for_times(home, topic):
    home.apply(topic.project())
    for _ in range(4):
        topic.send(4)
        home.run("build", "totals")
    home.run("stats", "totals", "--segment", "4_8")
    home.run("merge", "totals", "--to", "8")
    assert listing(home, "job", "list")[0]["range"] == "offsets [..., 8)"
    home.run("cube", "delete-segment", "totals", "8_12")

    server, cube, kylin = home.serve(), "/api/projects/shop/cubes/totals", "/kylin/api/cubes/totals"
    job = server.call("GET", "/api/jobs")["jobs"][0]
    assert (job["to"], job["from_offset"], job["to_offset"]) == (None, None, 8)
    (gap,) = server.call("GET", cube + "/segments")["gaps"]
    assert (gap["from_offset"], gap["to_offset"]) == (8, 12)
    assert [hole["name"] for hole in server.call("GET", kylin + "/holes")] == ["8_12"]
    for method, path, body, cause in [
        ("POST", cube + "/refresh", {"from": "99"}, "offsets [99, ...)"),
        ("POST", cube + "/merge", {"to": "8"}, "offsets [..., 8)"),
        ("POST", cube + "/merge", {}, "Merge each side"),
        ("PUT", kylin + "/build", {"buildType": "REFRESH", "startTime": NOON}, "go by offsets"),
    ]:
        assert cause in server.request(method, path, json=body).text


def test_each_message_counts_once_through_builds_merges_and_refreshes(home, topic):
    home.apply(topic.project())
    topic.send(10)
    assert home.sql(TOTALS)["rows"] == topic.totals(), "with nothing built, the topic answers"
    home.run("build", "totals")
    topic.send(6, at=NOON - DAY)
    home.run("build", "totals")
    topic.broker.admin.create_partitions([NewPartitions(topic.name, 3)])[topic.name].result()
    topic.connect(3)
    topic.send(9)
    home.run("build", "totals")
    assert "nothing to do" in home.run("build", "totals").stdout
    assert segments(home) == ["0_10", "10_16", "16_25"]
    by_day = "SELECT day_start, count(*) FROM sales GROUP BY 1 ORDER BY 1"
    assert from_cube(home, by_day) == [["2024-01-30", 6], ["2024-01-31", 19]], "late events keep their day"

    built = topic.totals()
    topic.send(5)
    assert from_cube(home) == home.sql(TOTALS, "--no-cube")["rows"] == built, "both are as of the last build"
    assert listing(home, "stream", "status")[0]["lag"] == 5

    home.run("cube", "delete-segment", "totals", "10_16")
    assert "lacks" in home.sql(TOTALS)["warnings"][0]
    home.run("build", "totals")
    home.run("merge", "totals", "--to", "25")
    home.run("refresh", "totals")
    assert segments(home) == ["0_25", "25_30"]
    assert from_cube(home) == topic.totals()
    assert home.run("verify", "totals").stderr.count("Warning") == 0


@pytest.mark.parametrize("cause", ["skipped", "removed", "recreated"])
def test_a_cube_that_starts_later_does_not_hide_the_history_of_another(home, broker, cause):
    topic = Topic(broker, partitions=1)
    home.apply(topic.project() + "  late: {model: star, dimensions: [shop], measures: [MAX(amount)]}\n")
    topic.send(6)
    home.run("build", "totals")
    if cause == "skipped":
        home.run("stream", "skip", "late")
    elif cause == "removed":
        topic.remove_before(6)
    else:
        topic.recreate()
    topic.send(9)
    home.run("build", "totals", "--force")
    home.run("build", "late")
    answer = home.sql("SELECT count(*) FROM sales")
    assert (answer["rows"], answer["warnings"]) == ([[15]], [])
    assert "cube totals has" in home.sql("SELECT max(amount) FROM sales")["warnings"][0]
    raw = "SELECT count(*) FROM sales WHERE amount >= 0"
    if cause == "skipped":
        assert home.sql(raw)["rows"] == [[15]]
    else:
        assert "cannot be had again" in failure(home, "sql", raw)


def test_a_cube_answers_while_its_broker_is_away(home, topic):
    home.apply(topic.project())
    topic.send(10)
    home.run("build", "totals")
    home.apply(topic.project().replace(topic.broker.address, f'127.0.0.1:{free_port()}", timeout: "200ms'))
    assert "Connection refused" in failure(home, "build", "totals")
    assert listing(home, "stream", "status")[0]["lag"] is None
    assert from_cube(home) == topic.totals()


def test_only_committed_transactions_are_read(home, topic):
    home.apply(topic.project())
    producer = topic.broker.producer(**{"transactional.id": topic.name})
    producer.init_transactions()
    for commits in (False, True, False):
        producer.begin_transaction()
        topic.send(8, producer=producer, counts=commits)
        (producer.commit_transaction if commits else producer.abort_transaction)()
    committed = topic.totals()
    producer.begin_transaction()
    topic.send(8, producer=producer)
    home.run("build", "totals")
    assert from_cube(home) == committed
    producer.commit_transaction()
    wait_until(lambda: home.run("build", "totals") and from_cube(home) == topic.totals(), "the commit")


def test_what_retention_removed_is_neither_skipped_nor_dropped_in_silence(home, broker):
    topic = Topic(broker, partitions=1)
    home.apply(topic.project())
    topic.send(10)
    home.run("build", "totals")
    built = topic.totals()
    topic.send(4, counts=False)
    topic.send(6)
    topic.remove_before(14)
    assert "offsets 10 to 13" in failure(home, "build", "totals")
    assert "kept as it is" in failure(home, "refresh", "totals", "--force")
    assert "cannot be had again" in failure(home, "sql", "SELECT max(amount) FROM sales")
    assert from_cube(home) == built

    home.run("build", "totals", "--force")
    home.run("merge", "totals")
    assert segments(home) == ["0_20"]
    home.apply(topic.project(dimensions="day_start, shop, amount"))
    assert "kept as it is" in home.run("build", "totals").stderr
    assert from_cube(home) == topic.totals()


@pytest.mark.parametrize("new_messages", [4, 30])
def test_a_topic_that_was_created_anew_is_noticed(home, topic, new_messages):
    home.apply(topic.project())
    topic.send(10)
    home.run("build", "totals")
    topic.recreate()
    topic.send(new_messages)
    assert "created anew" in failure(home, "build", "totals")
    home.run("build", "totals", "--force")
    topic.send(3)
    home.run("build", "totals")
    assert from_cube(home) == topic.totals()


def test_a_new_topic_is_noticed_where_the_old_offset_holds_no_message(home, broker):
    topic = Topic(broker, partitions=1)
    home.apply(topic.project())
    topic.send(10)
    home.run("build", "totals")
    topic.recreate()
    producer = broker.producer(**{"transactional.id": topic.name})
    producer.init_transactions()
    for _ in range(2):  # The first ends at offset 9.
        producer.begin_transaction()
        topic.send(9, producer=producer)
        producer.commit_transaction()
    assert "created anew" in failure(home, "build", "totals")

    # Where compaction may have removed the message, that proves nothing.
    policy = ConfigEntry("cleanup.policy", "compact", incremental_operation=AlterConfigOpType.SET)
    setting = ConfigResource("topic", topic.name, incremental_configs=[policy])
    broker.admin.incremental_alter_configs([setting])[setting].result()
    wait_until(lambda: home.run("build", "totals", check=False).returncode == 0, "the new setting")


def test_bad_messages_become_dead_letters_up_to_a_share(home, topic):
    transform = 'transform: "SELECT shop, amount::INTEGER AS amount, day_start FROM messages"'
    home.apply(topic.project(table=transform))
    topic.send(97)
    topic.send_bytes(b"\xff{", b'{"shop": "x"}', b'{"amount": 99999999999}', None)
    assert "max_bad_messages" in failure(home, "build", "totals")
    assert segments(home) == []

    home.apply(topic.project(table=transform + ", max_bad_messages: 3%"))
    assert "3 bad messages" in home.run("build", "totals").stderr
    topic.send(1)
    home.run("build", "totals")
    home.run("merge", "totals")
    assert from_cube(home) == home.sql(TOTALS, "--no-cube")["rows"] == topic.totals()

    home.run("backup", "saved")
    shutil.rmtree(home.path)
    home.run("restore", "saved")
    letters = listing(home, "stream", "dead-letters", "totals")
    assert [(letter["offset"], letter["message"]) for letter in letters] == [
        (51, '{"amount": 99999999999}'),
        (50, '{"shop": "x"}'),
        (49, "ff7b"),
    ]
    assert "INT32" in letters[0]["reason"]


def test_a_changed_lookup_is_built_again_while_the_topic_has_the_messages(home, broker):
    topic = Topic(broker, partitions=1)
    shops = home.folder / "shops.csv"
    shops.write_text("id,city\n0,Oslo\n1,Oslo\n2,Oslo\n")
    yaml = topic.project(model="joins: [{table: shops, condition: shop = shops.id}]", dimensions="city")
    home.apply(yaml.replace("tables:", "tables:\n  shops: {path: shops.csv}"))
    by_city = "SELECT city, count(*) FROM star GROUP BY 1 ORDER BY 1"
    topic.send(9)
    home.run("build", "totals")
    server = home.serve("--role", "query", configuration={"queries": {"poll_interval": "50ms"}})
    assert server.query(by_city)["rows"] == [["Oslo", 9]]
    shops.write_text("id,city\n0,Oslo\n1,Oslo\n2,Rome\n")
    assert home.sql(by_city)["rows"] == [["Oslo", 6], ["Rome", 3]]
    wait_until(lambda: server.query(by_city)["rows"] == [["Oslo", 6], ["Rome", 3]], "a fresh answer")
    server.stop()
    home.run("build", "totals")
    assert from_cube(home, by_city) == [["Oslo", 6], ["Rome", 3]]

    topic.remove_before(1)
    shops.write_text("id,city\n0,Riga\n1,Riga\n2,Riga\n")
    home.run("build", "totals")
    answer = home.sql(by_city)
    assert answer["rows"] == [["Oslo", 6], ["Rome", 3]]
    assert "as_built" in answer["warnings"][0]


def test_a_distinct_count_keeps_its_values_and_few_files_through_many_builds(home, topic):
    distinct = "COUNT(DISTINCT 'buyer ' || amount)"
    home.apply(topic.project().replace('"SUM(amount)"', f'"{distinct}"'))
    for build in range(24):
        topic.send_bytes(*(json.dumps({"amount": amount}) for amount in range(build * 5, build * 5 + 10)))
        home.run("build", "totals")
    assert from_cube(home, f"SELECT {distinct} FROM sales") == [[125]]
    home.run("backup", "saved")
    assert len(list((home.folder / "saved/segments").iterdir())) < 16


def test_a_server_follows_the_topic_and_tells_of_bad_messages_and_changed_lookups(home, topic, webhook):
    shops = home.folder / "shops.csv"
    shops.write_text("id,city\n0,Oslo\n1,Oslo\n2,Oslo\n")
    join = "joins: [{table: shops, type: left, condition: shop = shops.id}]"
    yaml = topic.project(
        model=join, cube="interval: 1s", dimensions="day_start, shop, amount, city, amount % 2"
    )
    home.apply(yaml.replace("tables:", "tables:\n  shops: {path: shops.csv}"))
    server = home.serve(configuration={"webhook": {"url": webhook.url}})
    topic.send(300)
    wait_for_cube(server, "city", [["Oslo", 300]])
    topic.send_bytes(b"alone, this would be too many")
    assert "1 bad message" in webhook.wait_for("dead_letters")["text"]
    shops.write_text("id,city\n0,Oslo\n1,Oslo\n2,Rome\n")
    wait_for_cube(server, "city", [["Oslo", 200], ["Rome", 100]])


def test_a_stream_follows_a_lookup_in_a_database_and_says_when_it_falls_behind(home, topic, webhook):
    install("databases")
    with closing(Sqlite(None)) as sqlite:
        database = Database(sqlite)
        database.run("CREATE TABLE shops (id INTEGER, manager TEXT); INSERT INTO shops VALUES (0, 'Ann')")
        yaml = topic.project(
            table="max_bad_messages: 100%",
            model="joins: [{table: shops, condition: shop = shops.id}]",
            cube="interval: 1s, derived: [shops.manager]",
        )
        yaml = yaml.replace("sources:", f"sources:\n  erp: {{url: '{database.url}'}}")
        home.apply(yaml.replace("tables:", "tables:\n  shops: {source: erp}"))
        for _ in range(3):
            topic.send(3)
            topic.send_bytes(b"bad")
            home.run("build", "totals")
        server = home.serve(configuration={"webhook": {"url": webhook.url, "stale_after": "1500ms"}})
        wait_for_cube(server, "manager", [["Ann", 3]])
        database.run("UPDATE shops SET manager = 'Bo'")
        wait_for_cube(server, "manager", [["Bo", 3]])
        database.run("DROP TABLE shops")
        topic.send(3)
        assert "stream status" in webhook.wait_for("cube_stale")["text"]
    assert [event["event"] for event in webhook.events].count("dead_letters") == 1, "the others wait"
    lag = re.search(r"^cubit_stream_lag_seconds (.+)$", server.request("GET", "/metrics").text, re.MULTILINE)
    assert float(lag[1]) >= 1


def test_retention_drops_old_segments_for_good(home, topic):
    home.apply(topic.project(cube="retention: 7d"))
    topic.producer.produce(topic.name, '{"shop": 9}', partition=0, timestamp=NOON)
    topic.producer.flush()
    home.run("build", "totals")
    topic.send(4)
    home.run("build", "totals")
    home.run("build", "totals")
    assert segments(home) == ["1_5"]
    assert from_cube(home) == topic.totals()


def test_the_fraud_examples_transform_and_plugin_agree(home, topic):
    example = ROOT / "examples/fraud"
    home.write_files((example / "sample.sql").read_text().replace("240000", "500"))
    shutil.copy(BUILD / "libfraud_rules.so", home.folder)
    topic.send_bytes(*(home.folder / "payments.jsonl").read_bytes().splitlines())
    env = {"KAFKA_BROKERS": topic.broker.address}
    sql = "SELECT rule, channel, count(*), sum(value) FROM checks GROUP BY ALL ORDER BY ALL"
    answers = []
    for file in ("fraud.yaml", "plugin.yaml"):
        home.apply((example / file).read_text().replace("topic: payments", f"topic: {topic.name}"), "--force")
        home.run("build", "alerts", env=env)
        answers += [from_cube(home, sql), home.sql(sql, "--no-cube", env=env)["rows"]]
        if file == "fraud.yaml":
            (home.folder / "rules.csv").write_text("rule,feature,threshold\nnew,amount,1\n")
            assert from_cube(home, sql) == answers[0], "a transform runs once"
            assert "changed" in home.run("sql", "--no-cube", sql, env=env, check=False).stderr
    assert sum(row[2] for row in answers[0]) == 500 * 350
    assert answers == [answers[0]] * 4


def test_a_table_is_suggested_over_sasl_and_tls_and_the_password_is_never_shown(home, topic, certificate):
    topic.send_bytes(b'{"order_time": 1706702400000, "user": {"age": 41}, "items": [{"n": 2}, {"n": 3}]}')
    settings = {
        "kafka": f"127.0.0.1:{topic.broker.secure_port}",
        "security.protocol": "SASL_SSL",
        "ssl.ca.location": str(certificate.path),
        "sasl.mechanism": "PLAIN",
        "sasl.username": "ann",
    }
    home.apply(json.dumps({"sources": {"bus": settings | {"sasl.password": "wrong-" + SECRET}}}))
    refusal = failure(home, "stream", "topics", "bus")
    assert "uthentication" in refusal
    home.apply(json.dumps({"sources": {"bus": settings | {"sasl.password": SECRET}}}))
    exported = home.run("export").stdout
    assert SECRET not in refusal + exported
    home.apply(exported)

    assert {"topic": topic.name, "partitions": 2} in listing(home, "stream", "topics", "bus")
    suggested = home.run("stream", "suggest", "bus", topic.name).stdout
    transform = "    transform: SELECT day_start, user_age, unnest(items).n AS n FROM messages\n"
    home.apply(suggested.replace("items: VARCHAR", "items: STRUCT(n INTEGER)[]") + transform)
    rows = listing(home, "stream", "preview", "applied.yaml", topic.name)["rows"]
    assert rows == [["2024-01-31", 41, 2], ["2024-01-31", 41, 3]]


def test_kylins_routes_define_and_build_a_stream(home, topic):
    home.apply(f'{{project: shop, sources: {{bus: {{kafka: "{topic.broker.address}"}}}}}}')
    server = home.serve()
    columns = [
        {"id": "1", "name": "shop", "datatype": "int"},
        {"id": "2", "name": "amount", "datatype": "bigint"},
    ]
    brokers = [{"id": 1, "host": "127.0.0.1", "port": topic.broker.port}]
    kafka = {"topic": topic.name, "timestampField": "at", "clusters": [{"brokers": brokers}]}
    table = {"name": "SALES", "database": "DEFAULT", "source_type": 1, "columns": columns}
    body = {"project": "shop", "tableData": json.dumps(table), "kafkaConfig": json.dumps(kafka)}
    assert server.call("POST", "/kylin/api/streaming", body)["message"] is None
    assert not server.call("POST", "/kylin/api/streaming", body)["successful"]
    assert server.call("PUT", "/kylin/api/streaming", body)["successful"]
    assert server.call("GET", "/kylin/api/streaming/getConfig?table=DEFAULT.SALES")[0]["type"] == "kafka"
    assert kafka.items() <= server.call("GET", "/kylin/api/streaming/getKfkConfig")[0].items()
    home.apply(
        "{project: shop, models: {star: {fact: DEFAULT.SALES}},"
        " cubes: {totals: {model: star, dimensions: [shop], measures: [SUM(amount)]}}}"
    )

    def build2(kind="BUILD", start=0, end=2**63 - 1, **more):
        request = {"buildType": kind, "sourceOffsetStart": start, "sourceOffsetEnd": end} | more
        return server.request("PUT", "/kylin/api/cubes/totals/build2", json=request)

    def finish(reply):
        assert reply.ok, reply.text
        path = "/kylin/api/jobs/" + reply.json()["uuid"]
        wait_until(lambda: server.call("GET", path)["job_status"] not in ("PENDING", "RUNNING"), "the job")
        assert server.call("GET", path)["job_status"] == "FINISHED"

    topic.send(5, counts=False)
    assert server.call("PUT", "/kylin/api/cubes/totals/init_start_offsets")["offsets"] == "{0=3, 1=2}"
    assert build2().status_code == 500, "there is no new message"
    topic.send(10)
    assert build2(end=9).status_code == 500, "an end needs its partitions' offsets"
    finish(build2(end=9, sourcePartitionOffsetEnd={"0": 4, "1": 5}))
    finish(build2())
    assert segments(home) == ["5_9", "9_15"]
    finish(build2("MERGE", 5, 15))
    finish(build2("REFRESH", 5, 15))
    segment = server.call("GET", "/kylin/api/cubes/totals")["segments"][0]
    assert (segment["name"], segment["source_offset_start"], segment["source_offset_end"]) == ("5_15", 5, 15)
    assert from_cube(home, TOTALS.replace("sales", '"DEFAULT.SALES"')) == topic.totals()

    assert server.call("GET", "/api/projects/shop/streams")[0]["lag"] == 0
    assert server.call("GET", "/api/projects/shop/cubes/totals/stream/dead_letters") == []
    assert {"name": topic.name, "partitions": 2} in server.call(
        "GET", "/api/projects/shop/sources/bus/topics"
    )
    draft = {"tables": {"draft": {"source": "bus", "topic": topic.name}}}
    preview = server.call("POST", "/api/projects/shop/streams/preview?limit=3", draft)
    assert [column["name"] for column in preview["message_columns"]] == ["shop", "amount", "at"]
    assert len(preview["rows"]) == 3
    assert server.request("DELETE", "/kylin/api/streaming/shop/DEFAULT.SALES").status_code != 200, (
        "it is in use"
    )


def test_totals_equal_what_was_produced_though_builders_and_the_broker_are_killed(home, broker):
    seed = random.randrange(1 << 32)
    print("seed", seed)
    chance = random.Random(seed)
    topic = Topic(broker, partitions=3)
    home.apply(topic.project(cube="interval: 1s"))
    stopping = threading.Event()

    def produce():
        while not stopping.wait(0.01):
            topic.send(30)

    producer = threading.Thread(target=produce)
    producer.start()
    try:
        server = home.serve()
        broker_dies = chance.randrange(10, 20)
        for turn in range(30):
            builders = [home.children.start(home.command("build", "totals")) for _ in range(2)]
            time.sleep(chance.uniform(0, 0.35))
            if turn == broker_dies:
                broker.child.kill()
                broker.start()
            for builder in builders:
                builder.kill()
            if turn % 10 == 9:
                server.child.kill()
                server = home.serve()
    finally:
        stopping.set()
        producer.join()
    wait_until(
        lambda: server.call("GET", "/api/projects/shop/cubes/totals/stream")["lag"] == 0, "the last build"
    )
    assert from_cube(home) == topic.totals()
    wait_until(lambda: server.query(TOTALS)["rows"] == topic.totals(), "the server to see it")
    wait_until(lambda: len(segments(home)) < 9, "the merges")
    home.run("verify", "totals")
