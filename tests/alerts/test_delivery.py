"""Against a real SMTP server and a real HTTP server, both on loopback."""

import json
import ssl
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from aiosmtpd.smtp import AuthResult

import lattice_ie
from lattice_ie.index.alerts import destinations


def stories(hook):
    return "".join(alert["story"] for *_, alert in hook.calls)


@pytest.fixture
def news(desk):
    desk.add(a="tin", b="tin", c="tin")
    return lambda *lines: desk.profile('keywords = ["tin"]', *lines)


def test_each_destination_gets_each_alert_once_though_others_fail(
    desk, news, hook, post_office, cli, tmp_path
):
    office = post_office()
    office.unknown, hook.answer = {"late@example.org"}, lambda _: 503
    mail = 'email = ["late@example.org", "desk@example.org"]'
    news(f'webhook = "{hook.url}/secret?x=1"', mail, 'file = "out/client.jsonl"', office.settings)
    run = cli("alerts", desk.profiles, desk.index)
    assert (run.status, len(run.lines), len(office.mails)) == (1, 3, 3)
    assert "HTTP 503" in run.err and "no such user" in run.err and "6 deliveries wait" in run.err
    assert "secret" not in run.err + repr(lattice_ie.read_alerts(desk.state))
    office.unknown, hook.answer, hook.calls[:] = set(), lambda _: 204, []
    for _ in range(2):
        assert cli("alerts", desk.profiles, desk.index) == (0, "", "")
    expected = [("/secret?x=1", each["id"], each) for each in run.lines]
    assert sorted(hook.calls, key=lambda call: call[2]["story"]) == expected
    assert len({(*to, mail["X-Alert-Id"]) for to, mail in office.mails}) == len(office.mails) == 6
    assert (tmp_path / "out" / "client.jsonl").read_text() == run.out
    assert {each.status for each in lattice_ie.read_alerts(desk.state)} == {"delivered"}


def test_a_redirect_is_a_refusal_and_holds_up_no_other_alert(desk, news, hook):
    hook.answer = lambda alert: 307 if alert["story"] == "a" else 200
    news(f'webhook = "{hook.url}/old"')
    assert desk.run().waiting == 1
    assert [path for path, *_ in hook.calls] == ["/old"] * 3
    hook.answer, hook.calls[:] = lambda _: 200, []
    news(f'webhook = "{hook.url}/mended"')
    assert desk.run().waiting == 0
    assert (hook.calls[0][0], stories(hook)) == ("/mended", "a")


def test_a_silent_server_times_out(desk, news, hook, monkeypatch):
    monkeypatch.setattr(destinations, "TIMEOUT_SECONDS", 0.2)
    done = threading.Event()
    hook.answer = lambda _: done.wait(60) and 200
    news(f'webhook = "{hook.url}"')
    run = desk.run()
    done.set()
    assert run.waiting == 3 and "timed out" in run.problems[0]


def test_a_new_profile_sends_only_its_backlog_and_a_dry_run_nothing(desk, news, hook):
    news(f'webhook = "{hook.url}"', "backlog = 1")
    assert len(desk.run(dry_run=True).alerts) == 3 and not hook.calls
    assert len(desk.run().alerts) == 3
    desk.add(d="tin", e="tin")
    desk.run()
    assert stories(hook) == "cde"


def test_a_kill_loses_nothing_and_repeats_only_what_was_under_way(desk, news, hook, tmp_path):
    news(f'webhook = "{hook.url}"', 'file = "client.jsonl"')
    call = "from lattice_ie.cli.main import run; run()"
    with subprocess.Popen([sys.executable, "-c", call, "alerts", desk.profiles, desk.index]) as process:

        def answer(alert):
            if alert["story"] == "b":
                process.kill()
                process.wait()
            return 200

        hook.answer = answer
        assert process.wait(120) < 0
    hook.answer = lambda _: 200
    assert desk.run().waiting == 0
    assert stories(hook) == "abbc" and hook.calls[1] == hook.calls[2]
    lines = (tmp_path / "client.jsonl").read_text().splitlines()
    assert [json.loads(line)["story"] for line in lines] == [*"abc"]


def test_runs_at_once_send_nothing_twice(desk, news, hook):
    hook.answer = lambda _: time.sleep(0.05) or 200
    news(f'webhook = "{hook.url}"')
    with ThreadPoolExecutor() as pool:
        assert sum(pool.map(lambda _: len(desk.run().alerts), range(3))) == 3
    assert stories(hook) == "abc"


def test_names_stay_text_in_headers(desk, write, post_office):
    office = post_office()
    desk.add(a="tin\n.\nété")
    name = r"Zoë\r\nBcc: x@example.org\u2028=?utf-8?q?=0A?="
    lines = ["[[profile]]", f'name = "{name}"', 'query = "tin"', 'email = "a@example.org"', office.settings]
    desk.profiles = write("profiles.toml", "\n".join(lines))
    desk.run()
    ((to, mail),) = office.mails
    assert (to, mail["Bcc"]) == (["a@example.org"], None)
    assert mail["Subject"].split() == ["Zoë", "Bcc:", "x@example.org", "=", "?utf-8?q?=0A?=:", "a"]
    assert "été" in mail.get_content()


@pytest.mark.filterwarnings("ignore:Session.login_data")
def test_the_password_goes_only_to_a_verified_server(desk, news, post_office, tmp_path, monkeypatch):
    key, certificate, logins = tmp_path / "key.pem", tmp_path / "certificate.pem", []
    making = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*making.split(), "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, key)

    def check(*arguments):
        logins.append(tuple(arguments[-1]))
        return AuthResult(success=True)

    office = post_office(tls_context=context, require_starttls=True, authenticator=check)
    lines = ['email = "a@example.org"', office.settings, 'security = "starttls"', 'user = "desk"']
    news(*lines)
    monkeypatch.delenv("LATTICE_IE_SMTP_PASSWORD", raising=False)
    assert "needs a password" in desk.run().problems[0]
    monkeypatch.setenv("LATTICE_IE_SMTP_PASSWORD", "sesame")
    assert "CERTIFICATE_VERIFY_FAILED" in desk.run().problems[0] and not logins
    news(*lines, 'ca_file = "certificate.pem"')
    assert desk.run().waiting == 0
    assert logins == [(b"desk", b"sesame")] * len(office.mails) and len(office.mails) == 3


def test_only_loopback_goes_without_tls_by_default():
    hosts = ["localhost", "::1", "mail.example.org"]
    assert [destinations.Smtp(each, "a@example.org").security for each in hosts] == [
        "none",
        "none",
        "starttls",
    ]
