"""One index of an OpenSearch or Elasticsearch server, over HTTP."""

import base64
import os
import re
import ssl
from typing import Any, NamedTuple
from urllib.parse import unquote

import msgspec
import urllib3

from lattice_ie.errors import LatticeIEError
from lattice_ie.files import PathLike
from lattice_ie.index.hosts import is_loopback

USER, PASSWORD, API_KEY = (f"LATTICE_IE_EXPORT_{name}" for name in ("USER", "PASSWORD", "API_KEY"))
MAY_PASS = frozenset({408, 429, *range(500, 600)} - {501, 505})
"""The statuses after which the same request may succeed."""
BACK_OFF_SECONDS, LONGEST_PAUSE = 0.5, 30
_TIMEOUT = urllib3.Timeout(connect=10, read=120)
# No wildcard, list or `_all`, which would name other indexes too.
_NAME = re.compile(r"[^\W_][\w.+-]*")


class Reply(NamedTuple):
    status: int
    body: dict[str, Any]


class Server:
    def __init__(self, url: str, retries: int, ca_file: PathLike | None) -> None:
        address = _address(url)
        self.url, self.retries = address.url.rstrip("/"), retries
        self._headers = credentials(address.scheme == "https" or is_loopback(address.host or ""))
        try:
            trust = ssl.create_default_context(cafile=ca_file)
        except OSError as error:
            raise LatticeIEError(
                f"{ca_file}: cannot be read as PEM certificates: {error.strerror}."
            ) from None
        # Every request that is sent can be repeated without harm. A bad certificate is among `other`.
        retry = urllib3.Retry(
            retries,
            other=0,
            allowed_methods=None,
            status_forcelist=MAY_PASS,
            backoff_factor=BACK_OFF_SECONDS,
            backoff_max=LONGEST_PAUSE,
            retry_after_max=10 * LONGEST_PAUSE,
            raise_on_status=False,
        )
        self._pool = urllib3.PoolManager(retries=retry, timeout=_TIMEOUT, ssl_context=trust)

    def close(self) -> None:
        self._pool.clear()

    def ask(self, method: str, path: str = "", body: object = None, *, allow: tuple[int, ...] = ()) -> Reply:
        """Bytes are sent as a bulk request. A status that is neither success nor allowed is an error."""
        content = body if body is None or isinstance(body, bytes) else msgspec.json.encode(body)
        kind = "application/x-ndjson" if isinstance(body, bytes) else "application/json"
        try:
            response = self._pool.request(
                method,
                self.url + path,
                body=content,
                headers=self._headers | {"Content-Type": kind},
                redirect=False,
            )
        except urllib3.exceptions.HTTPError as error:
            cause = getattr(error, "reason", error)
            mend = " If its certificate is your own, give --ca-file." * ("CERTIFICATE" in str(cause))
            raise LatticeIEError(f"{self.url}: cannot be reached: {cause}.{mend}") from None
        try:
            reply = Reply(response.status, msgspec.json.decode(response.data, type=dict[str, Any]))
        except msgspec.DecodeError:
            if response.status == 200:
                raise LatticeIEError(f"{self.url}: does not answer as OpenSearch or Elasticsearch.") from None
            reply = Reply(response.status, {"error": response.reason})
        if reply.status not in (200, *allow):
            mend = f" Set {USER} and {PASSWORD}, or {API_KEY}." * (reply.status == 401)
            raise LatticeIEError(f"{self.url}: answered {refusal(reply.status, reply.body)}.{mend}")
        return reply


def refusal(status: int, body: dict[str, Any]) -> str:
    causes, error = [str(status)], body.get("error")
    while isinstance(error, dict):
        causes.append(str(error.get("reason") or error.get("type"))[:300])
        error = error.get("caused_by")
    return ": ".join(causes + [str(error)[:300]] * bool(error))


def credentials(is_private: bool) -> dict[str, str]:
    user, password, key = (os.environ.get(name, "") for name in (USER, PASSWORD, API_KEY))
    if not (user or password or key):
        return {}
    if not is_private:
        raise LatticeIEError("Credentials are not sent to another machine unencrypted. Use https in --url.")
    if bool(user) != bool(password) or (key and user):
        raise LatticeIEError(f"Set both {USER} and {PASSWORD}, or else {API_KEY}.")
    if user:
        return {"Authorization": "Basic " + base64.b64encode(os.fsencode(f"{user}:{password}")).decode()}
    if not re.fullmatch(r"[!-~]+", key.strip()):
        raise LatticeIEError(f"{API_KEY} must be the key in its Base64 form.")
    return {"Authorization": f"ApiKey {key.strip()}"}


def _address(url: str) -> urllib3.util.Url:
    if "@" in url:
        raise LatticeIEError(f"--url may hold no credentials. Set {USER} and {PASSWORD}.")
    try:
        address = urllib3.util.parse_url(url.strip())
    except ValueError:
        address = urllib3.util.Url()
    name = unquote(address.path or "").rstrip("/").rpartition("/")[2]
    is_plain = address.host and address.query is None and address.fragment is None
    if (
        address.scheme not in ("http", "https")
        or not is_plain
        or not _NAME.fullmatch(name)
        or name != name.lower()
    ):
        raise LatticeIEError("--url must be http[s]://HOST[:PORT]/NAME, with one index's name in lower case.")
    return address
