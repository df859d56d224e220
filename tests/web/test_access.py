import socket

import pytest

TOKEN = "a-token-for-the-tests"


@pytest.mark.parametrize(
    ("host", "status"),
    [
        ("localhost:8000", 200),
        ("127.0.0.1", 200),
        ("[::1]:80", 200),
        ("127.0.0.1.example.org", 403),
        ("[", 403),
    ],
)
def test_without_a_token_only_loopback_names_are_answered(client, host, status):
    answer = client.get("/api/recordings", environ_overrides={"HTTP_HOST": host})
    assert answer.status_code == status
    assert answer.headers["Content-Security-Policy"].startswith("default-src 'none'")


def test_every_route_but_the_style_needs_the_token(client_with):
    client = client_with(TOKEN)
    paths = [rule.rule for rule in client.application.url_map.iter_rules() if rule.endpoint != "static"]
    assert len(paths) == 9
    for path in paths:
        for wrong in ({}, {"headers": {"Authorization": "Bearer é"}}, {"query_string": {"token": "é"}}):
            answer = client.get(path, **wrong)
            assert answer.status_code == 401
            assert "sample.index" not in answer.text
    assert client.get("/api/recordings", headers={"Authorization": f"Bearer {TOKEN}"}).status_code == 200


def test_a_token_in_the_address_becomes_a_cookie(client_with):
    client = client_with(TOKEN)
    answer = client.get(f"/recording?name=bulletin&token={TOKEN}")
    cookie = answer.headers["Set-Cookie"]
    assert (answer.status_code, answer.location) == (303, "/recording?name=bulletin")
    assert "HttpOnly" in cookie and "SameSite=Lax" in cookie and TOKEN not in cookie
    assert client.get(answer.location).status_code == 200
    assert client.get(f"/%5Cexample.org?token={TOKEN}").location == "/"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--host", "0.0.0.0"], "needs --token"),
        (["--host", ""], "needs --token"),
        (["--token", " "], "not empty"),
        (["--port", "70000"], "--port"),
        (["--alerts", "absent.alerts"], "absent.alerts: no such file"),
    ],
)
def test_wrong_calls_open_no_socket(cli, archive, monkeypatch, options, cause):
    monkeypatch.delenv("LATTICE_IE_TOKEN", raising=False)
    monkeypatch.setattr(socket, "create_server", lambda *_, **__: pytest.fail("it listens"))
    run = cli("serve", archive, *options)
    assert run.status == 2
    assert cause in run.err


def test_a_port_in_use_is_named(cli, archive):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        run = cli("serve", archive, "--port", port := taken.getsockname()[1])
    assert run.status == 2
    assert f"port {port}: Address already in use" in run.err
