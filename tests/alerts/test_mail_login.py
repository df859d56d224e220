import pytest

from lattice_ie.index.alerts.destinations import PASSWORD_VARIABLE, Mailbox, Smtp


def test_a_password_that_cannot_be_sent_is_not_quoted(monkeypatch):
    monkeypatch.setenv(PASSWORD_VARIABLE, "sécret")
    mailbox = Mailbox("desk@example.org", Smtp("localhost", "alerts@example.org", user="ann"))
    monkeypatch.setattr(mailbox, "_connected", lambda: pytest.fail("it connected"))
    with pytest.raises(OSError, match=r"^the mail server's user and password must be ASCII$"):
        mailbox.send(None)
