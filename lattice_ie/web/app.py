"""The routes. Each view is a page at /NAME, and the same as JSON at /api/NAME."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from urllib.parse import urlencode

import msgspec
from flask import Flask, Response, abort, render_template, request, send_file
from werkzeug.exceptions import HTTPException

from lattice_ie.errors import LatticeIEError
from lattice_ie.index.searching import Index
from lattice_ie.pipeline.catalogue import AUDIO_TYPES
from lattice_ie.web.access import TokenCheck, check_host, with_safety_headers
from lattice_ie.web.alerts import alerts_of
from lattice_ie.web.recordings import Place, Recording, audio_file, listing_of, recording_of
from lattice_ie.web.results import Results, results_of

_LARGEST_NUMBER = 10**9


def make_app(index: Index, alerts: Path, token: str | None) -> Flask:
    app = Flask(__name__)
    app.before_request(TokenCheck(token, index.id) if token else check_host)
    app.after_request(with_safety_headers)
    app.register_error_handler(HTTPException, _refusal)
    app.register_error_handler(LatticeIEError, lambda error: _failure(400, str(error)))
    app.jinja_env.trim_blocks = app.jinja_env.lstrip_blocks = True
    app.jinja_env.filters.update(clock=_clock, builtins=msgspec.to_builtins)
    language = index.analyser.normaliser.rules.language
    app.jinja_env.globals.update(changed_url=_changed_url, index_name=index.path.name, language=language)

    views: dict[str, Callable[[], object]] = {
        "search": partial(_search, index),
        "recordings": lambda: listing_of(index, _number("page", 1) or 1),
        "recording": partial(_recording, index),
        "alerts": lambda: alerts_of(index, alerts, request.args.get("before") or None),
    }
    for name, view in views.items():
        app.add_url_rule("/" if name == "search" else f"/{name}", name, partial(_page, name, view))
        app.add_url_rule(f"/api/{name}", f"api_{name}", partial(_answer, view))
    app.add_url_rule("/audio", "audio", partial(_audio, index))
    return app


def _search(index: Index) -> Results:
    text, filters = request.args.get("q", ""), request.args.getlist("filter")
    return results_of(index, text, filters, _number("page", 1) or 1)


def _recording(index: Index) -> Recording:
    name = request.args.get("name", "")
    place = Place(request.args.get("story"), _number("word", 0) or 0, request.args.get("t", type=float))
    found = recording_of(index, name, _number("page", 1), place)
    return found or abort(404, f"The index has no recording named {name}.")


def _audio(index: Index) -> Response:
    name = request.args.get("recording", "")
    path = audio_file(index.recording(name)) or abort(404, f"The index lists no readable audio for {name}.")
    suffix = path.suffix.lower()
    return send_file(path, AUDIO_TYPES[suffix], download_name=f"audio{suffix}")


def _number(name: str, least: int) -> int | None:
    number = request.args.get(name, type=int)
    if name in request.args and (number is None or not least <= number <= _LARGEST_NUMBER):
        abort(400, f"`{name}` must be a whole number from {least} to {_LARGEST_NUMBER:,}.")
    return number


def _page(name: str, view: Callable[[], object]) -> str:
    return render_template(f"{name}.html", view=view())


def _answer(view: Callable[[], object]) -> Response:
    return Response(msgspec.json.encode(view()), mimetype="application/json")


def _refusal(error: HTTPException) -> tuple[Response | str, int, list[tuple[str, str]]]:
    headers = [each for each in error.get_headers() if each[0] != "Content-Type"]
    return *_failure(error.code or 500, error.description or error.name), headers


def _failure(status: int, message: str) -> tuple[Response | str, int]:
    if request.path.startswith("/api/"):
        return _answer(lambda: {"error": message}), status
    return render_template("failure.html", status=status, message=message), status


def _changed_url(**changes: object) -> str:
    """This page's address with other arguments. None takes one away."""
    arguments = request.args.to_dict(flat=False) | changes
    return "?" + urlencode({name: each for name, each in arguments.items() if each is not None}, doseq=True)


def _clock(seconds: float) -> str:
    minutes, second = divmod(int(seconds), 60)
    hours, minute = divmod(minutes, 60)
    return f"{hours}:{minute:02}:{second:02}" if hours else f"{minute}:{second:02}"
