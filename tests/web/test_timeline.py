import re

import lattice_ie
from lattice_ie.web.app import make_app


def test_the_main_speakers_have_rows_of_their_own_without_the_recordings_name(write, tmp_path):
    turns = [(f"show-s{n}", 20 * n, 15 - n) for n in range(1, 15)]
    ctm = "".join(f"show 1 {start} {length} hello\n" for _, start, length in turns)
    rttm = "".join(f"SPEAKER show 1 {start} {length} <NA> <NA> {who} <NA>\n" for who, start, length in turns)
    lattice_ie.add_to_index(tmp_path / "index", write("show.ctm", ctm), data=write("rttm", rttm))
    with lattice_ie.Index(tmp_path / "index") as index:
        page = make_app(index, tmp_path / "alerts", None).test_client().get("/recording?name=show").text
    rows = re.findall(r"<span>([^<]+)</span>\s*<svg>", page)
    assert rows == [*(f"s{n}" for n in range(1, 12)), "3 others"]
