"""Telling a file's format from its first bytes."""

import re

from lattice_ie.formats.kaldi_binary import MAGIC
from lattice_ie.formats.options import Format
from lattice_ie.formats.stream import Stream

_HEAD_BYTES = 1 << 16
_NUMBER = rb"[-+]?(?:[0-9]*\.?[0-9]+\.?(?:[eE][-+]?[0-9]+)?|(?i:inf(?:inity)?|nan))"
_END = rb"[ \t\r]*+(?:\n|\Z)"
_FST_ARC = rb"[ \t]*+\d++[ \t]++\d++[ \t]++\S++(?:[ \t]++\S++){0,2}" + _END
_FST_FINAL = rb"[ \t]*+\d++(?:[ \t]++" + _NUMBER + rb")?" + _END
_K2_ARC = (
    rb"[ \t]*+\d++[ \t]++\d++(?:[ \t]++-?\d++(?!\S))++(?:[ \t]++\[[-\d \t]*+\])*+(?:[ \t]++\S++)?" + _END
)
_LATTICE = MAGIC + rb"\x06\0\0\0vector(?s:.{4})(compact)?lattice"
_TIMED = (
    rb'"(segments|word_segments|chunks|speakers|transcription)"'
    rb'\s*:\s*\[\s*(\]|\{[^]]*?"(start|end|time|offsets))'
)
_OWN_ID = rb'(?:[^{}\n"]|"(?:\\.|[^"\\\n])*+"|\{[^{}\n]*+\})*?"id"\s*:'  # Not that of a segment.
_SUPERVISION = rb'(?=[^\n]*"recording_id")[^\n]*"duration"'
_COMMENTS = rb"(\s*+#[^\n]*+\n)*+"
_KEYS = rb"\s*+(\S++[ \t\r]*+\n\s*+)*+"
_EMPTY_LATTICES = rb"\s*+(\S++[ \t\r]*+\n[ \t\r]*+\n\s*+)*+"
_STATES = rb"[ \t]*+\d++[ \t]++\d++[ \t]++"
_UNWEIGHTED = rb"[ \t]*+\d++(?:[ \t]++[^\s,]++){0,3}" + _END
_KALDI_WEIGHTED = rb"(" + _STATES + rb"\S+([ \t]+[^\s,]+)?|[ \t]*\d+)[ \t]+[-\w.+]+,[-\w.+]+(,[\d_]*)?" + _END
_FST_WEIGHTED = rb"(" + _STATES + rb"(\S++[ \t]++){2}|[ \t]*+\d++[ \t]++)" + _NUMBER + _END
_NOT_CTM = rb"SPEAKER |SPKR-INFO |\S++([ \t]++\d++){4}\s|(\d++[ \t]++){4}[-\d[]"
_CTM_TIMES = rb"(\*[ \t]++\*[ \t]++(?i:<ALT)|" + (_NUMBER + rb"[ \t]++") * 2 + rb"\S)"

# Patterns are compiled as they are tried, and the commonest formats come first.
_SIGNS: list[tuple[Format, bytes]] = [
    ("kaldi", rb"\s*\S+ " + _LATTICE),
    ("openfst", MAGIC + rb"|(\x5c\x51\x56\0|\x5c\xf3\xb2\x7e)\x01\0\0\0"),  # Or either kind of FAR.
    ("openfst-archive", rb"\s*\S+ " + MAGIC + rb"(?s:.{4})(vector|const)(?s:.{4})(standard|log)"),
    ("k2-torch", rb"PK\x03\x04(?s:.{26,1000}?)data\.pkl(?s:.*?)\x04\0\0\0arcs"),
    ("documents", rb"\s*\{(?=" + _OWN_ID + rb')(?=[^\n]*"text"\s*:)(?!' + _SUPERVISION + rb")"),
    ("whisper", rb"\s*\{(?s:.*?)" + _TIMED),
    ("lhotse", rb'\s*(\[\s*)?\{(?s:.{0,20000}?)"recording_id"\s*:'),
    ("slf", _COMMENTS + rb"(?=\s*+\w+=)(?s:.*?)(?<!\S)((N|NODES)=\d+\s|I[=~]|VERSION=1\.\d\s)"),
    ("sphinx", _COMMENTS + rb"\s*+Frames\s+\d+\s"),
    ("nbest", _COMMENTS + rb"\s*+T\s+-?\d+\s+A\s+-?\d+\s+L\s|\s*+NBestList[12]\.0"),
    ("mesh", rb"\s*+((name|posterior)\s[^\n]*+\n\s*+){0,2}numaligns\s+\d"),
    ("plf", rb"(\s*+\(\s*+\))*+\s*+\(\s*+\(\s*+\(\s*+u?['\"]"),
    ("sausages", _KEYS + rb"\S++[ \t]++\[\s+\d+\s+[-+.\de]+\s"),
    ("sausages", rb"\s*+\S++ \0B\x04(?s:.{4}\x04(?!\0\0)..\0\0\x04.{4}\x04...)[\x20-\x3f]"),
    (
        "k2",
        _KEYS
        + rb"((k2\.Fsa|FsaVec\[\d+\]): |(?:"
        + _K2_ARC
        + rb")*?"
        + _STATES
        + rb"(-1\s|[-\d \t]++\[[ \t\]]))",
    ),
    ("kaldi-text", _EMPTY_LATTICES + rb"[^\n]++\n(?:" + _UNWEIGHTED + rb")*?" + _KALDI_WEIGHTED),
    (
        "ctm",
        rb"(\s*+;;[^\n]*+\n)*+\s*+(?!" + _NOT_CTM + rb")(\S++[ \t]++){2}" + _CTM_TIMES,
    ),
    (
        "openfst-text",
        rb"\s*+(?:0[ \t]++" + _NUMBER + _END + rb")?(?:" + _FST_ARC + rb")++(?:" + _FST_FINAL + rb"|.*+\Z)",
    ),
    (
        "openfst-archive-text",
        rb"(?=\s*+\S++" + _END + rb")" + _KEYS + rb"(?:" + _UNWEIGHTED + rb")*?" + _FST_WEIGHTED,
    ),
    ("kaldi-text", _EMPTY_LATTICES + rb"[^\n]++\n(" + _STATES + rb"[^\s,]+([ \t]+[^\s,]+)?|[ \t]*0)" + _END),
    ("kaldi-text", rb"(\S+ \r?\n\r?\n)+\Z"),
    ("nbest", rb"\s*+\S+-1(?:[ \t]++\d++)*+" + _END + rb"\S+-[12](?:[ \t]++\d++)*+" + _END),
]
_WEAK_SIGNS: list[tuple[Format, bytes]] = [
    ("kaldi", rb"(?s:.*?) " + _LATTICE),  # Its first entry is damaged.
    ("whisper", rb'\s*\{\s*"text"\s*:\s*"[^\n]*+\s*+\Z'),
    ("whisper", rb'\s*\{(?!"utterance")(?s:.*?)"words"\s*:\s*\[\s*\{'),
    ("documents", rb'\{[^\n]*+\Z|\{[^\n]*+\n\s*+\{"'),
    ("kaldi-text", rb"\S++[ \r]*+\n\d++\r?\n\r?\n"),
    ("nbest", rb"\s*+\S+-1(?: \0B\x04|[ \t][^\n]*+\n\s*+\S+-[12](?!\S))"),
    ("sausages", rb"\s*+\S++ \0B(?s:\x04.{4}){4}"),
    ("ctm", rb"(\s*+\S++([ \t]++\d++){4}" + _END + rb")++[^\n]*+\s*+\Z"),
    ("nbest", rb"\s*+(?:" + (_NUMBER + rb"[ \t]++") * 2 + rb"\d++(?!\S)[^\n]*+(\n\s*+|\Z))++[^\n]*+\Z"),
]
"""Enough for a file that was asked for by name."""
_LATE_SIGNS: list[tuple[Format, bytes, bytes]] = [
    (
        "k2",  # Only its last arcs tell it from OpenFst, whose scores have the other sign.
        _KEYS + rb"(?:" + _K2_ARC + rb"){100,}+[^\n]*+\Z",
        rb"\n(?:" + _STATES + rb"(-1)\s|[ \t]*+\d++(?:[ \t]++\S++)?[ \t\r]*+\n)",
    ),
    (
        "whisper",  # The whole transcript comes first.
        rb'\s*\{\s*"text"\s*:\s*"(?:\\.|[^"\\])*+\\?\Z',
        rb'(?<!\\)"\s*,\s*"(?:(segments|chunks|words|language)|\w+)"\s*:',
    ),
]
"""A head that decides nothing, and what is then sought in the rest.

Its group matches if this is the format.
"""
_REFUSALS = {
    b"--- begin wordgraph data ---": "is a Julius word graph, which cannot be read. Convert it to SLF.",
    b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46": "is in torch's old format. Save it with torch 1.6 or later.",
    b"PK\3\4": "is a zip file, but not a k2 lattice that `torch.save` wrote.",
}


def format_of(stream: Stream, is_expected: bool) -> Format | None:
    head = stream.data[:_HEAD_BYTES].tobytes()
    if b"\n" not in head and b"\0" not in head:
        head = head.replace(b"\r", b"\n")
    for name, opening, sign in _LATE_SIGNS if len(head) == _HEAD_BYTES else ():
        if re.match(opening, head) and (late := stream.search(sign)) and late[1]:
            return name
    signs = [*_SIGNS, *(_WEAK_SIGNS if is_expected else ())]
    found = next((name for name, sign in signs if re.match(sign, head)), None)
    return "text" if found is None and is_expected and stream.path.name == "text" else found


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
