"""A page of alerts, the newest first."""

from pathlib import Path

import msgspec

from lattice_ie.index.alerts.state import Alert, read_alerts
from lattice_ie.index.reading import Store
from lattice_ie.web.recordings import audio_file

_PAGE = 50


class Alerts(msgspec.Struct):
    alerts: list[Alert]
    has_audio: dict[str, bool]
    """By recording. One that has left the index is not here."""
    next: str | None
    """What `before` is for the next page, if there is one."""


def alerts_of(index: Store, state: Path, before: str | None) -> Alerts:
    found = read_alerts(state, _PAGE + 1, before)
    shown = found[:_PAGE]
    infos = filter(None, (index.recording(each.recording) for each in shown))
    has_audio = {info.recording: audio_file(info) is not None for info in infos}
    return Alerts(shown, has_audio, shown[-1].id if len(found) > _PAGE else None)
