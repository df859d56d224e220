"""Telling a file's format from its first bytes."""

import re
from collections.abc import Iterator

from lattice_ie.formats.kaldi_binary import MAGIC
from lattice_ie.formats.options import Format
from lattice_ie.formats.stream import Stream

_HEAD_BYTES = 1 << 16
_NUMBER = rb"[-+]?(?:[0-9]*\.?[0-9]+\.?(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?|nan))"
_END = rb"[ \t\r]*+(?:\n|\Z)"
_FST_ARC = rb"[ \t]*+\d++[ \t]++\d++[ \t]++\S++(?:[ \t]++\S++){0,2}" + _END
_FST_FINAL = rb"[ \t]*+\d++(?:[ \t]++" + _NUMBER + rb")?" + _END
_K2_ARC = rb"[ \t]*+\d++[ \t]++\d++(?:[ \t]++-?\d++(?!\S))++(?:[ \t]++\[[- \d]*+\])*+(?:[ \t]++\S++)?" + _END

# Patterns are compiled as they are tried, and the commonest formats come first.
_SIGNS: list[tuple[Format, bytes]] = [
    ("kaldi", rb"\s*\S+ " + MAGIC + rb"\x06\0\0\0vector(?s:.{4})(compact)?lattice"),
    ("openfst", MAGIC + rb"|\x5c\x51\x56\0\x01\0\0\0|\x5c\xf3\xb2\x7e\x01\0\0\0"),
    ("openfst-archive", rb"\s*\S+ " + MAGIC),
    ("k2-torch", rb"PK\x03\x04(?s:.{26,1000}?)data\.pkl(?s:.*?)arcs"),
    ("lhotse", rb'\s*(\[\s*)?\{(?![^\n]*"segments"\s*:\s*\[)(?s:.{0,20000}?)"recording_id"\s*:'),
    ("whisper", rb'\s*\{(?s:.*?)"(segments|word_segments|chunks|speakers|transcription)"\s*:\s*\[\s*[{\]]'),
    ("documents", rb'\s*\{(?=[^\n]*"id"\s*:)(?=[^\n]*"text"\s*:)'),
    ("slf", rb"(\s*+#[^\n]*+\n)*+(?=\s*+\w+=)(?s:.*?)(?<!\S)((N|NODES)=\d+\s|I[=~]|VERSION=1\.\d\s)"),
    ("sphinx", rb"(\s*+#[^\n]*+\n)*+\s*+Frames \d+\s"),
    ("nbest", rb"(\s*+#[^\n]*+\n)*+\s*+T -?\d+ A -?\d+ L |\s*+NBestList[12]\.0"),
    ("mesh", rb"\s*+(name [^\n]*+\n\s*+)?(posterior [^\n]*+\n\s*+)?numaligns \d"),
    ("plf", rb"(\s*+\(\s*+\))*+\s*+\(\s*+\(\s*+\(\s*+['\"]"),
    (
        "sausages",
        rb"(\s*+\S++ *+\r?\n)*+\s*+\S++ +\[ \d+ [-+.\de]+ |\s*+\S++ \0B(?s:\x04.{4}){3}\x04",
    ),
    (
        "k2",
        rb"\s*+(\S++[ \t\r]*+\n\s*+)*+((k2\.Fsa|FsaVec\[\d+\]): |(?=(" + _K2_ARC + rb"))"
        rb"(?:" + _K2_ARC + rb")*?[ \t]*+\d++[ \t]++\d++[ \t]++(-1\s|[-\d \t]++\[))",
    ),
    (
        "kaldi-text",
        rb"\s*+(\S++[ \t\r]*+\n[ \t\r]*+\n\s*+)*+[^\n]++\n"  # Empty lattices, and the key.
        rb"(?:[ \t]*+\d++(?:[ \t]++[^\s,]++){0,3}" + _END + rb")*?[ \t]*+"  # Rows with no weight.
        rb"(\d+[ \t]+\d+[ \t]+\S+([ \t]+[^\s,]+)?|\d+)[ \t]+[-\w.+]+,[-\w.+]+(,[\d_]*)?" + _END,
    ),
    (
        "ctm",
        rb"(\s*+;;[^\n]*+\n)*+\s*+(?!(?:\d++[ \t]++){4})\S++[ \t]++\S++[ \t]++"
        rb"(\*[ \t]++\*[ \t]++<ALT|"
        + (_NUMBER + rb"[ \t]++") * 2
        + rb"\S++([ \t]++\S++){0,3}"
        + _END
        + rb")",
    ),
    ("openfst-text", rb"\s*+(?:" + _FST_FINAL + rb")?(?:" + _FST_ARC + rb")++(?:" + _FST_FINAL + rb"|.*+\Z)"),
    (
        "openfst-archive-text",
        rb"\s*+(\S++[ \t\r]*+\n\s*+)++(?:" + _FST_FINAL + rb"|" + _FST_ARC + rb")*?[ \t]*+"
        rb"\d++(?:[ \t]++\d++(?:[ \t]++\S++){1,2})?[ \t]++(?=[^\s]*[.e-]|\S++"
        + _END
        + rb"(?<=x))"
        + _NUMBER
        + _END,
    ),
    (
        "kaldi-text",  # With no weights at all.
        rb"\s*+(\S++[ \t\r]*+\n[ \t\r]*+\n\s*+)*+[^\n]++\n[ \t]*+"
        rb"(\d+[ \t]+\d+[ \t]+[^\s,]+([ \t]+[^\s,]+)?|0)" + _END + rb"|(\S+ \r?\n\r?\n)+\Z",
    ),
    ("nbest", rb"\s*+(\S+)-1(?: ++\d++)*+ *+\r?\n(\S+-[12](?: ++\d++)*+ *+(\r?\n|\Z))"),
]
_WEAK_SIGNS: list[tuple[Format, bytes]] = [
    ("whisper", rb'\s*\{\s*"text"\s*:\s*"[^\n]*+\Z'),  # The whole transcript comes first, and is long.
    ("documents", rb'\{[^\n]*+\Z|\{[^\n]*+\n\s*+\{"'),
    ("kaldi-text", rb"\S++[ \r]*+\n\d++\r?\n\r?\n"),
    ("nbest", rb"\s*+(?:" + (_NUMBER + rb"[ \t]++") * 2 + rb"\d++(?!\S)[^\n]*+(\n\s*+|\Z))++\Z"),
]
"""Enough for a file that was asked for by name."""
_REFUSALS = {
    b"--- begin wordgraph data ---": "is a Julius word graph, which cannot be read. Convert it to SLF.",
    b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": "is in torch's old format. Save it with torch 1.6 or later.",
    b"PK\3\4": "is a zip file, but not a k2 lattice that `torch.save` wrote.",
}


def format_of(stream: Stream, is_expected: bool) -> Format | None:
    head = stream.data[:_HEAD_BYTES].tobytes()
    return next(_matching(head, [*_SIGNS, *(_WEAK_SIGNS if is_expected else ())]), None)


def why_unreadable(stream: Stream) -> str:
    head = stream.data[:_HEAD_BYTES].tobytes()
    if stream.damage:
        return f"is cut short or damaged ({stream.damage})."
    if not head.strip():
        return "is empty: the job that wrote it failed."
    if head.startswith((b"\xff\xfe", b"\xfe\xff")):
        return "is not UTF-8 text. Save the file as UTF-8."
    for sign, complaint in _REFUSALS.items():
        if sign in head:
            return complaint
    return "is not a Kaldi lattice archive, nor in another format that can be told. Name it with --from."


def _matching(head: bytes, signs: list[tuple[Format, bytes]]) -> Iterator[Format]:
    return (name for name, sign in signs if re.match(sign, head))
