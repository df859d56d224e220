"""Where alerts go. `send` returns only when the alert is known to have arrived."""

import hashlib
import http.client
import os
import re
import smtplib
import ssl
import sys
from contextlib import closing, suppress
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import msgspec

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.alerts.state import Alert
from lattice_ie.index.hosts import is_loopback

PASSWORD_VARIABLE = "LATTICE_IE_SMTP_PASSWORD"
TIMEOUT_SECONDS = 15.0
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{|}~-]+@[\w.-]+", re.ASCII)
_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_TAIL_BYTES, _LONGEST_SUBJECT = 1 << 20, 160


class RefusedError(Exception):
    """The destination answered, and may yet take other alerts."""


class Destination:
    def __init__(self, kind: str, target: str, label: str | None = None) -> None:
        self.kind, self.label = kind, label or target
        self.key = hashlib.sha256(os.fsencode(f"{kind} {target}")).hexdigest()[:32]
        self.is_remote = kind in ("email", "webhook")

    def send(self, alert: Alert) -> None:
        raise NotImplementedError


class StandardOutput(Destination):
    def __init__(self) -> None:
        super().__init__("output", "-")

    def send(self, alert: Alert) -> None:
        sys.stdout.buffer.write(msgspec.json.encode(alert) + b"\n")
        sys.stdout.buffer.flush()


class LinesFile(Destination):
    """It is appended to, since others may be following it."""

    def __init__(self, path: Path, kind: str = "file") -> None:
        self.path = path.resolve()
        super().__init__(kind, str(self.path))

    def send(self, alert: Alert) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        line, tail = msgspec.json.encode(alert) + b"\n", b""
        if self.path.is_file():
            with self.path.open("rb") as file:
                file.seek(max(self.path.stat().st_size - _TAIL_BYTES, 0))
                tail = file.read()
        if line in tail:  # A run was killed before it could note that.
            return
        size = self.path.stat().st_size if self.path.is_file() else 0
        try:
            with self.path.open("ab") as file:
                file.write(line if tail[-1:] in b"\n" else b"\n" + line)
                file.flush()
                if self.path.is_file():
                    os.fsync(file.fileno())
        except OSError:  # A full disk may have taken half of the line.
            if self.path.is_file() and size < self.path.stat().st_size < size + len(line):
                os.truncate(self.path, size)
            raise


class Smtp(msgspec.Struct):
    host: str
    sender: str
    port: Annotated[int, msgspec.Meta(gt=0, lt=65536)] | None = None
    security: Literal["starttls", "tls", "none"] | None = None
    user: str | None = None
    ca_file: str | None = None

    def __post_init__(self) -> None:
        _check_address(self.sender)
        if not re.fullmatch(r"[\w.-]+|[\da-fA-F:]*:[\da-fA-F]*:[\da-fA-F:]*", self.host):
            raise LatticeIEError(f"the host {self.host!r} is no host name. The port has a key of its own.")
        is_local = is_loopback(self.host)
        self.security = self.security or ("tls" if self.port == 465 else "none" if is_local else "starttls")
        if self.user and self.security == "none" and not is_local:
            raise LatticeIEError('with security = "none" the password would travel in the clear.')


class Mailbox(Destination):
    def __init__(self, address: str, smtp: Smtp) -> None:
        _check_address(address)
        super().__init__("email", address)
        self._smtp = smtp

    def send(self, alert: Alert) -> None:
        smtp, password = self._smtp, os.environ.get(PASSWORD_VARIABLE)
        if smtp.user and not password:
            raise OSError(f"the mail server's user needs a password in {PASSWORD_VARIABLE}")
        if smtp.user and not f"{smtp.user}{password}".isascii():  # smtplib's own error quotes the letter.
            raise OSError("the mail server's user and password must be ASCII")
        with closing(self._connected()) as server:
            if smtp.security == "starttls":
                server.starttls(context=ssl.create_default_context(cafile=smtp.ca_file))
            if smtp.user and password:
                server.login(smtp.user, password)
            try:
                server.send_message(self._message(alert), smtp.sender, [self.label])
            except smtplib.SMTPDataError as error:
                raise RefusedError(f"SMTP {error.smtp_code} {error.smtp_error!r}") from None
            with suppress(OSError):  # The mail has been accepted.
                server.quit()

    def _connected(self) -> smtplib.SMTP:
        smtp = self._smtp
        port = smtp.port or _PORTS[smtp.security or "starttls"]
        if smtp.security == "tls":
            context = ssl.create_default_context(cafile=smtp.ca_file)
            return smtplib.SMTP_SSL(smtp.host, port, timeout=TIMEOUT_SECONDS, context=context)
        return smtplib.SMTP(smtp.host, port, timeout=TIMEOUT_SECONDS)

    def _message(self, alert: Alert) -> EmailMessage:
        message, sender = EmailMessage(SMTP.clone(cte_type="7bit")), self._smtp.sender
        place = alert.recording + _at(alert.time)
        message["From"], message["To"], message["Date"] = sender, self.label, formatdate(usegmt=True)
        message["Subject"] = _header_text(f"{alert.profile}: {place}")
        message["Message-ID"] = f"<{alert.id}.{self.key[:8]}@{sender.partition('@')[2]}>"
        message["X-Alert-Id"], message["Auto-Submitted"] = alert.id, "auto-generated"
        reasons = [
            f"- like the profile's stories{_at(each.time)} (score {each.score:.1f})"
            if each.kind == "tracker"
            else f'- {each.text}{_at(each.time)}, heard as "{each.heard}" ({each.score:.2f})'
            for each in alert.why
        ]
        heading = f"{place} ({alert.date})" if alert.date else place
        footing = f"Profile {alert.profile}, story {alert.story}, alert {alert.id}"
        message.set_content("\n".join([heading, "", alert.snippet, "", *reasons, "", footing]))
        return message


class Webhook(Destination):
    def __init__(self, address: str) -> None:
        try:
            url = urlsplit(address)
            self._host, self._port = url.hostname or "", url.port
        except ValueError:
            self._host = ""
        if not self._host or not re.fullmatch(r"https?://[!-~]+", address) or "@" in url.netloc:
            raise LatticeIEError("a webhook must be an http:// or https:// address in ASCII, with no user.")
        super().__init__("webhook", address, f"{url.scheme}://{url.netloc}")
        self._kind = http.client.HTTPSConnection if url.scheme == "https" else http.client.HTTPConnection
        self._target = (url.path or "/") + (f"?{url.query}" if url.query else "")

    def send(self, alert: Alert) -> None:
        headers = {
            "Content-Type": "application/json",
            "Idempotency-Key": alert.id,
            "User-Agent": "lattice-ie",
        }
        port = self._port or self._kind.default_port
        with closing(self._kind(self._host, port, timeout=TIMEOUT_SECONDS)) as connection:
            connection.request("POST", self._target, msgspec.json.encode(alert), headers)
            status = connection.getresponse().status
        if status in (429, 502, 503, 504):
            raise OSError(f"HTTP {status}")
        if status // 100 != 2:
            raise RefusedError(f"HTTP {status}" + ", and redirects are not followed" * (status // 100 == 3))


def _check_address(address: str) -> None:
    if not _ADDRESS.fullmatch(address) or "=?" in address:
        raise LatticeIEError(f"{address!r} is not a bare e-mail address, such as desk@example.org.")


def _header_text(text: str) -> str:
    """One line, with nothing that a mail reader would decode."""
    line = "".join(each if each.isprintable() else " " for each in text[:_LONGEST_SUBJECT])
    return line.replace("=?", "= ?")


def _at(time: float | None) -> str:
    return "" if time is None else f" at {int(time // 3600)}:{int(time // 60 % 60):02}:{int(time % 60):02}"
