"""Signing in through Debian's slapd."""

import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest
from harness import Certificate, free_port, install, wait_until
from postgresql_clients import connect

BASE = "dc=example,dc=org"
MANAGER = (f"cn=manager,{BASE}", "manager-secret")
ANA = ("ana", "ana-secret")


def person(uid):
    return (
        f"dn: uid={uid},ou=people,{BASE}\nobjectClass: inetOrgPerson\nuid: {uid}\ncn: {uid}\nsn: {uid}\n"
        f"mail: {uid}@example.org\nuserPassword: {uid}-secret\n\n"
    )


def group(name, *uids):
    members = "".join(f"member: uid={uid},ou=people,{BASE}\n" for uid in uids)
    return f"dn: cn={name},ou=groups,{BASE}\nobjectClass: groupOfNames\ncn: {name}\n{members}\n"


class Directory:
    def __init__(self, folder, children, certificate):
        install("ldap")
        (folder / "ldap").mkdir()
        schemas = "".join(
            f"include /etc/ldap/schema/{name}.schema\n" for name in ("core", "cosine", "inetorgperson")
        )
        (folder / "slapd.conf").write_text(
            f"{schemas}modulepath /usr/lib/ldap\nmoduleload back_mdb\n"
            # As Active Directory does, it takes a name without a password for an anonymous bind.
            "allow bind_anon_dn\nsizelimit 5\n"
            f"TLSCertificateFile {certificate.path}\nTLSCertificateKeyFile {certificate.key}\n"
            f"database mdb\ndbnosync\nsuffix {BASE}\ndirectory {folder / 'ldap'}\n"
            f"rootdn {MANAGER[0]}\nrootpw {MANAGER[1]}\n"
        )
        port, secure_port = free_port(), free_port()
        self.url, self.secure_url = f"ldap://127.0.0.1:{port}", f"ldaps://127.0.0.1:{secure_port}"
        command = [
            "/usr/sbin/slapd",
            "-d",
            "0",
            "-f",
            folder / "slapd.conf",
            "-h",
            f"{self.url} {self.secure_url}",
        ]
        self.child = children.start(command, port=secure_port)
        self.change(
            f"dn: {BASE}\nobjectClass: dcObject\nobjectClass: organization\no: Example\n\n"
            + "".join(
                f"dn: ou={unit},{BASE}\nobjectClass: organizationalUnit\n\n" for unit in ("people", "groups")
            )
            + "".join(person(uid) for uid in ("ana", "bo", "cy", "admin"))
            + group("analysts", "ana", "bo")
            + group("platform", "cy")
            + group("ROLE_ADMIN", "bo")
        )

    def change(self, ldif):
        command = ["ldapadd", "-x", "-H", self.url, "-D", MANAGER[0], "-w", MANAGER[1]]
        subprocess.run(command, input=ldif, text=True, check=True, capture_output=True)

    def settings(self, **more):
        usual = {
            "url": self.url,
            "bind_dn": MANAGER[0],
            "bind_password": MANAGER[1],
            "user_base": f"ou=people,{BASE}",
            "user_filter": "(|(uid={user})(mail={user}))",
            "group_base": f"ou=groups,{BASE}",
            "admin_group": "platform",
        }
        return {"ldap": usual | more}


@pytest.fixture
def directory(tmp_path, children, certificate):
    return Directory(tmp_path, children, certificate)


def status(server, auth, **options):
    return server.request("GET", "/api/me", auth=auth, **options).status_code


def test_groups_of_the_directory_carry_roles_and_rules(home, directory):
    (home.folder / "sales.csv").write_text("region,amount\neast,1\nwest,10\n")
    home.apply("project: shop\ntables: {sales: {path: sales.csv}}")
    home.run("group", "add", "analysts")
    home.run("role", "grant", "--group", "analysts", "query")
    home.run("user", "add", "ana", "--ldap")
    home.run("rule", "set", "ana", "sales", "--rows", "region = 'east'")
    server = home.serve(configuration=directory.settings())

    def regions(auth):
        return server.query("SELECT region FROM sales ORDER BY 1", auth=auth)["rows"]

    for spelling in ("ana", "ANA", "ana@example.org"):
        assert regions((spelling, "ana-secret")) == [["east"]]
    assert regions(("bo", "bo-secret")) == [["east"], ["west"]]
    assert not server.call("GET", "/api/me", auth=("bo", "bo-secret"))["system_admin"]
    assert server.call("GET", "/api/me", auth=("cy", "cy-secret"))["system_admin"]


def test_only_the_right_name_and_password_sign_in(home, directory):
    server = home.serve(configuration=directory.settings())
    for name in ("a*a", "*", "ana)(uid=ana", "nobody", "{user}"):
        assert status(server, (name, "ana-secret")) == 401
    assert status(server, ("ana", "")) == status(server, ("ana", "bo-secret")) == 401
    # The directory's namesake of a local user is nobody.
    assert (
        status(server, ("admin", "admin-secret"))
        == status(server, ("admin@example.org", "admin-secret"))
        == 401
    )
    assert status(server, ANA) == 200
    server.call("PUT", "/api/users/ana", {"disabled": True})
    assert status(server, ANA) == 401


def test_the_next_server_is_tried_if_one_is_down_or_silent(home, directory):
    with socket.create_server(("127.0.0.1", 0)) as silent, socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        urls = [f"ldap://127.0.0.1:{other.getsockname()[1]}" for other in (down, silent)]
        server = home.serve(
            configuration=directory.settings(url=" ".join([*urls, directory.url]), timeout="1s")
        )
        assert status(server, ANA) == 200


def test_the_postgresql_port_asks_everyone_for_the_password_itself(home, directory):
    server = home.add_shop(build=False).serve(configuration=directory.settings())
    with connect(server, user="cy", password="cy-secret", require_auth="password") as connection:
        assert connection.execute("SELECT current_user").fetchone() == ("cy",)
    connect(server, require_auth="password").close()
    for user in ("cy", "ADMIN", "nobody"):
        with pytest.raises(psycopg.OperationalError, match="FATAL"):
            connect(server, user=user, password="wrong", require_auth="password")


def test_other_spellings_of_a_name_earn_no_more_guesses(home, directory):
    server = home.serve(configuration=directory.settings())
    wide = {letter: chr(ord(letter) + 0xFEE0) for letter in "an"}
    names = ["ana".replace("a", wide["a"], 1), "ana@example.org", "an" + wide["a"], "a" + wide["n"] + "a"]
    replies = [status(server, (names[guess % 4].encode(), f"guess {guess}")) for guess in range(12)]
    assert set(replies) == {401, 429}


def test_sessions_and_tokens_follow_the_directory(home, directory):
    server = home.serve(configuration=directory.settings(recheck="1s"))
    cookies = server.request("POST", "/kylin/api/user/authentication", auth=ANA).cookies
    token = ("ana", server.call("POST", "/api/me/tokens", {"name": "t"}, auth=ANA)["token"])
    assert server.call("GET", "/api/me", auth=None, cookies=cookies)["ldap_groups"] == ["analysts"]

    directory.change(f"dn: cn=analysts,ou=groups,{BASE}\nchangetype: delete\n")
    wait_until(lambda: server.call("GET", "/api/me", auth=token)["ldap_groups"] == [], "leaving the group")
    directory.change(f"dn: uid=ana,ou=people,{BASE}\nchangetype: delete\n")
    wait_until(lambda: status(server, None, cookies=cookies) == 401, "the end of the session")
    assert status(server, token) == status(server, ANA) == 401


def test_a_user_whose_search_fails_keeps_no_other_signed_in(home, directory):
    server = home.serve(configuration=directory.settings(recheck="1s", bind_dn="", bind_password=""))
    assert status(server, ANA) == 200
    token = ("cy", server.call("POST", "/api/me/tokens", {"name": "t"}, auth=("cy", "cy-secret"))["token"])
    directory.change("".join(group(f"past-the-size-limit-{number}", "ana") for number in range(5)))
    directory.change(f"dn: uid=cy,ou=people,{BASE}\nchangetype: delete\n")
    wait_until(lambda: status(server, token) == 401, "the end of the token")


def test_no_password_leaves_loopback_unencrypted_unless_that_is_asked_for(home, directory):
    # This name leads to the same server, but does not show it, and the certificate lacks it.
    url = directory.url.replace("127.0.0.1", "127.1")
    assert (
        "start_tls"
        in home.serve(configuration=directory.settings(url=url)).request("GET", "/api/me", auth=ANA).text
    )
    assert status(home.serve(configuration=directory.settings(url=url, start_tls=False)), ANA) == 200


def test_each_of_the_urls_between_commas_is_encrypted(home, directory):
    url = directory.url.replace("127.0.0.1", "127.1")
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        settings = directory.settings(url=f"ldaps://127.0.0.1:{down.getsockname()[1]},{url}")
        assert "start_tls" in home.serve(configuration=settings).request("GET", "/api/me", auth=ANA).text


@pytest.mark.parametrize(
    ("scheme", "start_tls", "replies"),
    [
        pytest.param("ldap", True, ["300c 020101 7807 0a0100 0400 0400"], id="after agreeing to TLS"),
        pytest.param("ldaps", False, ["16 0303 0050 02"], id="in the handshake"),
        pytest.param("ldap", False, ["300c 020101"], id="in the reply to a bind"),
        pytest.param("ldap", False, ["300c 020101 6107 0a0100 0400 0400", "300c 020102"], id="in a search"),
    ],
)
def test_a_directory_that_stalls_midway_times_out(home, scheme, start_tls, replies):
    with socket.create_server(("127.0.0.1", 0)) as stalling, ThreadPoolExecutor() as pool:
        stalling.settimeout(30)
        url = f"{scheme}://127.0.0.1:{stalling.getsockname()[1]}"
        settings = {"url": url, "start_tls": start_tls, "user_base": BASE, "timeout": "1s"}
        outcome = pool.submit(status, home.serve(configuration={"ldap": settings}), ANA)
        with stalling.accept()[0] as connection:
            for reply in replies:
                connection.recv(4096)
                connection.sendall(bytes.fromhex(reply))
            assert outcome.result(timeout=30) == 503


@pytest.mark.parametrize("start_tls", [False, True])
def test_the_certificate_is_checked(home, directory, certificate, start_tls):
    (home.folder / "other").mkdir()
    other = Certificate(home.folder / "other")
    tls = {"url": directory.url if start_tls else directory.secure_url, "start_tls": start_tls}
    assert (
        status(home.serve(configuration=directory.settings(**tls, ca_file=str(certificate.path))), ANA) == 200
    )
    for distrust in ({"ca_file": str(other.path)}, {}):
        server = home.serve(
            configuration=directory.settings(**tls, **distrust), env={"LDAPTLS_REQCERT": "never"}
        )
        assert status(server, ANA) == 503


@pytest.mark.parametrize(("scheme", "start_tls"), [("ldap", False), ("ldap", True), ("ldaps", False)])
def test_a_silent_directory_times_out_and_holds_up_no_local_user(home, scheme, start_tls):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings = {
            "url": f"{scheme}://127.0.0.1:{silent.getsockname()[1]}",
            "start_tls": start_tls,
            "user_base": BASE,
            "bind_dn": MANAGER[0],
            "bind_password": MANAGER[1],
            "timeout": "1s",
        }
        server = home.serve(configuration={"ldap": settings})
        reply = server.request("GET", "/api/me", auth=ANA)
        assert reply.status_code == 503
        assert server.call("GET", "/api/me")["name"] == "ADMIN"
        assert "secret" not in reply.text + server.child.output()
