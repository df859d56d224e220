"""Who may ask, and what a browser may do with the answer."""

import hashlib
import hmac
import re
from urllib.parse import urlencode, urlsplit

from flask import abort, redirect, request
from werkzeug import Response

from lattice_ie.index.hosts import is_loopback

_OWN_PATH = re.compile(r"(/[a-z]+)+")  # A browser takes `//name` for another site.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "media-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


def with_safety_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if response.status_code == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def check_host() -> None:
    """Another site can point its own name at the loopback address, but its requests still bear that name."""
    try:
        name = urlsplit(f"//{request.host}").hostname
    except ValueError:
        name = None
    if not is_loopback(name or ""):
        abort(403, "Without a token, this server answers only to localhost and loopback addresses.")


class TokenCheck:
    def __init__(self, token: str, index_id: str) -> None:
        self._digest = _digest_of(token)
        # A host's ports share its cookies, so each index has its own.
        self._cookie = f"lattice-ie-{index_id[:8]}"

    def __call__(self) -> Response | None:
        if request.endpoint == "static":  # The form that asks for the token needs its style.
            return None
        if (given := request.values.get("token")) is not None:
            return self._sign_in(given)
        scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
        is_bearer = scheme.lower() == "bearer"
        if not self._is_right(_digest_of(bearer) if is_bearer else request.cookies.get(self._cookie, "")):
            abort(401, "This server needs its token.")
        return None

    def _sign_in(self, given: str) -> Response:
        """It leads on to the same page, with the token out of the address bar."""
        if not self._is_right(_digest_of(given)):
            abort(401, "That is not the token.")
        rest = urlencode([each for each in request.args.items(multi=True) if each[0] != "token"])
        path = request.path if _OWN_PATH.fullmatch(request.path) else "/"
        response = redirect(f"{path}?{rest}" if rest else path, 303)
        response.set_cookie(self._cookie, self._digest, httponly=True, samesite="Lax")
        return response

    def _is_right(self, digest: str) -> bool:
        return hmac.compare_digest(digest.encode(), self._digest.encode())


def _digest_of(token: str) -> str:
    return hashlib.sha256(token.strip().encode()).hexdigest()
