"""Make a Kaldi data folder of Lhotse's cuts or supervisions: places, speakers, texts and audio files."""

import argparse
import json
import sys
from itertools import chain
from pathlib import Path

from lattice_ie.errors import InputError, LatticeIEError
from lattice_ie.files import read_packed_text
from lattice_ie.formats.data_files import read_data
from lattice_ie.formats.lhotse_manifest import read_items, supervisions_of
from lattice_ie.formats.stream import open_stream
from lattice_ie.vocabulary.output_folder import write_lines


def audio_files(manifest: Path) -> list[str]:
    """Lines of wav.scp, for the cuts whose recording is one file as it stands."""
    text = read_packed_text(manifest).strip()
    cuts = json.loads(text) if text.startswith("[") else map(json.loads, filter(str.strip, text.split("\n")))
    files = {}
    for recording in filter(None, (cut.get("recording") for cut in cuts)):
        sources = recording.get("sources", ())
        if [source["type"] for source in sources] == ["file"] and not recording.get("transforms"):
            files[recording["id"]] = Path(sources[0]["source"]).absolute()
    return [f"{name} {path}" for name, path in files.items()]


def import_manifest(manifest: Path, output: Path) -> None:
    corpus, _ = read_data(manifest)
    with open_stream(manifest) as stream:
        items = list(chain.from_iterable(read_items(stream)))
    if not corpus.segments:
        raise InputError(str(manifest), "holds neither cuts nor supervisions.")
    tables = {"segments": [], "utt2spk": [], "text": [], "wav.scp": audio_files(manifest)}
    for item in items:
        name = str(item.id)
        recording, start, end, channel = corpus.segments[name]
        if len(f"{name} {recording}".split()) > 2:
            raise InputError(str(manifest), f"has a space in the id of {name!r} or of its recording.")
        tables["segments"].append(f"{name} {recording} {start} {end} {channel or ''}".strip())
        if name in corpus.speakers:
            tables["utt2spk"].append(f"{name} {'_'.join(corpus.speakers[name].split())}")
        texts = [each.item.text for each in sorted(supervisions_of(item), key=lambda each: each.start)]
        if any(text is not None for text in texts):
            tables["text"].append(" ".join([name, *" ".join(filter(None, texts)).split()]))
    output.mkdir(parents=True, exist_ok=True)
    for name, lines in tables.items():
        if lines:
            write_lines(output / name, lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("output", type=Path)
    try:
        import_manifest(**vars(parser.parse_args()))
    except LatticeIEError as error:
        sys.exit(str(error))
