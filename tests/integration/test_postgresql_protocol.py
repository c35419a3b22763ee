"""Sessions on the PostgreSQL port: signing in, messages, transactions, cursors and limits."""

import struct
import threading

import psycopg
import pytest
from harness import wait_until
from postgresql_clients import Wire, add_user, connect, message, psql
from psycopg import errors

ENDLESS = "SELECT i FROM range(1000000000000) t(i)"
SLOW = "SELECT max(hash(i)) FROM range(1000000000000) t(i)"
NONE = b"\0\0"
SYNC = message("S")


def parse(sql, name=""):
    return message("P", name, sql, NONE)


def bind(portal="", statement=""):
    return message("B", portal, statement, NONE * 3)


def execute(portal="", rows=0):
    return message("E", portal, struct.pack("!i", rows))


def startup(user, version=3 << 16):
    return message("", struct.pack("!i", version), "user", user, "")


@pytest.fixture
def connection(shop_server):
    with connect(shop_server) as opened:
        yield opened


def test_a_wrong_password_and_an_unknown_user_are_refused_alike(shop_server):
    refusals = set()
    for user in ("ADMIN", "nobody"):
        with pytest.raises(psycopg.OperationalError) as refusal:
            connect(shop_server, user=user, password="wrong")
        refusals.add(str(refusal.value))
    assert len(refusals) == 1


def test_a_token_is_a_password_until_it_is_revoked(shop_server):
    add_user(shop_server, "robot")
    token = shop_server.call("POST", "/api/users/robot/tokens", {"name": "bi"})["token"]
    with connect(shop_server, user="robot", password=token, require_auth="scram-sha-256") as connection:
        assert connection.execute("SELECT current_user, current_database()").fetchone() == ("robot", "shop")
        shop_server.call("DELETE", "/api/users/robot/tokens/bi")
        with pytest.raises(errors.InvalidPassword):
            connection.execute("SELECT 1")
        assert connection.closed


def test_tls_is_required_once_configured_and_binds_the_sign_in(home, certificate):
    server = home.add_shop(build=False).serve(certificate=certificate)
    with pytest.raises(psycopg.OperationalError, match="requires TLS"):
        connect(server, sslmode="disable")
    with connect(
        server, sslmode="verify-full", sslrootcert=certificate.path, channel_binding="require"
    ) as connection:
        assert len(connection.execute("SELECT * FROM sales").fetchall()) == 20000
        server.stop()
        with pytest.raises(errors.AdminShutdown):
            connection.execute("SELECT 1")


def test_a_failure_skips_to_the_next_sync(connection):
    wire = Wire.of(connection)
    good = parse("SELECT 1") + bind() + message("D", b"P", "") + execute()
    bad = parse("SELECT nothing") + bind() + message("D", b"P", "") + execute()
    assert wire.exchange(good, bad, good, SYNC, good, SYNC) == "12TDC12E(42703)Z"
    assert wire.exchange() == "12TDCZ"
    assert wire.exchange(parse("SELECT nothing"), bind(), message("D", b"P", ""), SYNC) == "12E(42703)Z"
    assert wire.exchange(parse("SELECT 1", "s"), parse("SELECT 2", "s"), SYNC) == "1E(42P05)Z"
    assert wire.exchange(bind("", "other"), SYNC) == "E(26000)Z"
    assert wire.exchange(parse("SELECT 1; SELECT 2"), SYNC) == "E(42601)Z"
    assert wire.exchange(parse("SELECT $1"), bind(), SYNC) == "1E(08P01)Z"
    assert wire.exchange(parse(""), bind(), message("D", b"P", ""), execute(), SYNC) == "12nIZ"
    assert wire.exchange(message("Q", "SELECT 1; SELECT nothing; SELECT 2")) == "TDCE(42703)Z"
    assert wire.exchange(bind("", "s"), message("D", b"P", ""), message("H"), until="T") == "2T"


def test_a_function_call_and_a_copy_are_refused_and_spare_the_session(connection):
    wire = Wire.of(connection)
    call = message("F", struct.pack("!i", 957), NONE * 3)
    assert wire.exchange(call) == "E(0A000)Z"
    assert wire.exchange(parse("SELECT 1; SELECT 2"), call, SYNC) == "E(42601)Z"
    assert (
        wire.exchange(message("Q", "COPY sales FROM STDIN"), message("d", b"1"), message("c")) == "E(0A000)Z"
    )
    assert wire.exchange(message("f", "given up"), message("Q", "BEGIN")) == "CZ"
    assert (wire.exchange(call), wire.body) == ("E(0A000)Z", b"E")


def test_portals_are_suspended_side_by_side_and_end_with_their_transaction(connection):
    wire = Wire.of(connection)
    assert wire.exchange(message("Q", "BEGIN")) == "CZ"
    opening = parse(ENDLESS, "all") + bind("a", "all") + parse("FROM range(3)") + bind("b")
    assert wire.exchange(opening, execute("a", 2), execute("b", 2), SYNC) == "1212DDsDDsZ"
    assert wire.exchange(execute("b", 2), execute("a", 1), execute("b"), SYNC) == "DCDsCZ"
    assert wire.exchange(message("Q", "COMMIT")) == "CZ"
    assert wire.exchange(execute("a", 1), SYNC) == "E(34000)Z"


def test_closing_a_statement_closes_its_portals_and_no_others(connection):
    wire = Wire.of(connection)
    opening = parse(ENDLESS, "s") + bind("a", "s") + execute("a", 1) + parse(ENDLESS, "t") + bind("b", "t")
    closing = message("C", b"S", "s") + message("C", b"S", "unknown")
    assert wire.exchange(opening, closing, execute("b", 1), execute("a", 1), SYNC) == "12Ds1233DsE(34000)Z"


def test_a_cursor_streams_an_endless_result_in_order(connection):
    with connection.transaction(), connection.cursor("numbers", binary=True) as cursor:
        cursor.execute(ENDLESS + " WHERE i >= %s", [5])
        assert cursor.fetchmany(5000) == [(number,) for number in range(5, 5005)]
        cursor.scroll(300_000)
        assert cursor.fetchone() == (305_005,)


def test_a_cursor_whose_query_fails_leaves_its_name_free(connection):
    with pytest.raises(errors.UndefinedColumn):
        connection.execute("DECLARE c CURSOR WITH HOLD FOR SELECT nothing")
    connection.execute("DECLARE c CURSOR WITH HOLD FOR SELECT 7")
    assert connection.execute("FETCH c").fetchall() == [(7,)]


def test_a_cursor_streams_more_than_a_query_may_hold(home):
    server = home.add_shop(build=False).serve(configuration={"queries": {"memory": "128MB"}})
    with connect(server) as connection, connection.transaction():
        connection.execute("DECLARE c CURSOR FOR SELECT n, n, n, n FROM range(8000000) t(n)")
        assert connection.execute("MOVE ALL c").statusmessage == "MOVE 8000000"


def test_a_pipeline_answers_in_order(connection):
    with connection.pipeline():
        cursors = [connection.execute("SELECT %s + 1", [number]) for number in range(200)]
    assert [cursor.fetchone()[0] for cursor in cursors] == list(range(1, 201))


def test_a_setting_takes_each_form_of_string(connection):
    for written, value in {r"E'x\\y\'\t'": "x\\y'\t", "$$Hi$$": "Hi", r"'a''\n'": "a'\\n"}.items():
        connection.execute(f"SET my.note = {written}")
        assert connection.execute("SHOW my.note").fetchone() == (value,)
    with pytest.raises(errors.FeatureNotSupported):
        connection.execute(r"SET my.note = E'\x41'")


def test_a_transaction_fails_until_it_is_rolled_back(connection):
    connection.execute("BEGIN; SET application_name = 'kept'; SAVEPOINT s; SET application_name = 'lost'")
    with pytest.raises(errors.UndefinedTable):
        connection.execute("SELECT * FROM nothing")
    with pytest.raises(errors.InFailedSqlTransaction):
        connection.execute("SELECT 1")
    connection.execute(
        "ROLLBACK TO s; SET LOCAL statement_timeout = '1min'; DECLARE c CURSOR WITH HOLD FOR SELECT 7; COMMIT"
    )
    assert connection.info.parameter_status("application_name") == "kept"
    assert connection.execute("SHOW statement_timeout").fetchone() == ("0",)
    assert connection.execute("FETCH c").fetchall() == [(7,)]
    connection.execute("DISCARD ALL")
    assert connection.execute("SELECT current_setting('application_name')").fetchone() == ("",)
    with pytest.raises(errors.InvalidCursorName):
        connection.execute("FETCH c")


@pytest.mark.parametrize(
    ("sql", "state"),
    [
        ("SELEC 1", "42601"),
        ("SELECT nothing(1)", "42883"),
        ("SELECT channel::INTEGER FROM sales", "22P02"),
        ("SELECT * FROM read_text('sales.parquet')", "42501"),
        ("SELECT * FROM pg_class, read_text('sales.parquet')", "42501"),
        ("SELECT * FROM pg_class, duckdb_settings()", "42501"),
        ("SELECT * FROM pg_class, sales", "42P01"),
        ("DELETE FROM sales", "25006"),
        ("SET TIME ZONE 'Asia/Tokyo'", "0A000"),
        ("SELECT set_config('TimeZone', 'Asia/Tokyo', false)", "0A000"),
        ("SET DateStyle = German", "0A000"),
        ("SET ROLE ann", "0A000"),
        ("SET enable_external_access = true; SET threads = 1", "42704"),
        ("SELECT to_char(12.5, '99D9')", "0A000"),
        ("SELECT to_char(current_date, 'IDDD')", "0A000"),
        ("SELECT length(repeat('x', 1000000000)) FROM pg_class", "54000"),
        ("SET statement_timeout = 50; " + SLOW, "57014"),
        ("SET statement_timeout = 50; " + SLOW + ", pg_namespace", "57014"),
    ],
)
def test_a_refusal_has_its_sqlstate_and_spares_the_session(connection, sql, state):
    with pytest.raises(psycopg.Error) as refusal:
        connection.execute(sql)
    assert refusal.value.sqlstate == state
    assert connection.execute("SHOW TimeZone").fetchone() == ("UTC",)


def test_a_client_in_another_zone_connects_and_is_warned(shop_server):
    output = psql(
        shop_server, "SHOW TIME ZONE", "SELECT '2024-01-01 09:00:00+09'::timestamptz", PGTZ="Asia/Tokyo"
    )
    assert "WARNING:  TimeZone is always 'UTC'" in output
    assert "\nUTC\n" in output and "\n2024-01-01 00:00:00+00\n" in output


@pytest.mark.parametrize("sql", [SLOW, "DECLARE c CURSOR FOR " + SLOW])
def test_a_statement_is_cancelled_from_another_connection(connection, sql):
    ended = threading.Event()
    canceller = threading.Thread(
        target=wait_until, args=(lambda: ended.is_set() or connection.cancel(), "the end")
    )
    canceller.start()
    try:
        with pytest.raises(errors.QueryCanceled):
            connection.execute(sql)
    finally:
        ended.set()
        canceller.join()
    assert connection.execute("SELECT 1").fetchone() == (1,)


def test_a_warning_about_an_answer_arrives_as_a_notice(home):
    home.add_shop()
    (home.folder / "sales.parquet").unlink()
    server = home.serve()
    sql = "SELECT sum(amount) FROM sales"
    assert f"WARNING:  {server.query(sql)['warnings'][0]}" in psql(server, sql)


def test_malformed_oversized_and_stalled_messages_are_refused(home):
    server = home.add_shop(build=False).serve(configuration={"postgresql": {"request_timeout": "500ms"}})
    with connect(server) as idle:
        for first in (b"GET / HTTP/1.1\r\n\r\n", b"\0\0\0\0", startup("ann", 2 << 16), startup("ann")[:9]):
            assert Wire.opened(server).exchange(first) == "E(08P01)"
        assert (
            Wire.opened(server).exchange(startup("ann", 3 << 16 | 2), message("Q", "SELECT 1"))
            == "vRE(08P01)"
        )
        for later in (
            b"Q\x7f\xff\xff\xff",
            b"?",
            message("Q", b"SELECT 1"),
            message("B", "", "", b"\xff\xff"),
            b"Q\0\0",
        ):
            with connect(server) as connection:
                assert Wire.of(connection).exchange(later) == "E(08P01)"
        assert idle.execute("SELECT 1").fetchone() == (1,)


@pytest.mark.parametrize(
    "password",
    ["密码很长\uff01\uff11\uff12", "cre\u0300me\u00a0bru\u0302le\u0301e", "m\u00b2 \U0001f511 secret"],
)
def test_a_password_that_clients_normalize_signs_in(shop_server, password):
    user = f"user{len(password)}"
    shop_server.call("POST", "/api/users", {"name": user, "password": password, "groups": ["ROLE_ADMIN"]})
    with connect(shop_server, user=user, password=password) as connection:
        assert connection.execute("SELECT current_user").fetchone() == (user,)
