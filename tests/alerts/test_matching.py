"""What raises an alert, and what does not."""

import random
import re
import shutil
from pathlib import Path

import pytest

import lattice_ie
from lattice_ie import LatticeIEError

ROOT = Path(__file__).parents[2]


def test_the_manuals_example(cli, tmp_path, monkeypatch, capsys):
    shutil.copytree(ROOT / "sample", tmp_path / "sample")
    monkeypatch.chdir(tmp_path)
    page = (ROOT / "docs" / "alerts.md").read_text()
    adding, alerting = (line.split() for line in re.findall(r"^    lattice-ie (.*)", page, re.MULTILINE)[:2])
    assert cli(*adding).status == 0
    tried = cli(*alerting, "--dry-run")
    assert not list(tmp_path.glob("*.alerts*"))
    run, again = cli(*alerting), cli(*alerting)
    assert [each["id"] for each in run.lines] == [each["id"] for each in tried.lines]
    assert (run.status, again.status, again.out) == (0, 0, "")
    (embassy,) = (each for each in run.lines if each["profile"] == "Embassy")
    assert "New Delhi" in [each["text"] for each in embassy["why"]]
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1])
    assert "Embassy bulletin delivered" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (['keywords = ["central bank", "harvest"]'], "ac"),
        (['keywords = "harvests; river"'], "bc"),
        (['query = "bank AND NOT river"'], "a"),
        (['query = "the river bank"'], "b"),
        (["query = '(wheat OR rates) NOT \"central bank\"'"], "c"),
        (['query = "recording:b"'], "b"),
        (['keywords = ["bank", "wheat"]', 'require = "NOT flooded"'], "ac"),
        (['keywords = ["sentral"]'], ""),
    ],
)
def test_conditions(desk, lines, expected):
    desk.add(a="The central bank cut rates.", b="The river bank flooded.", c="A central wheat harvest.")
    desk.profile(*lines)
    assert "".join(desk.recordings()) == expected


def test_faint_words_do_not_add_up_to_an_alert(desk):
    desk.hear(*[(time, "cocoa", 0.2) for time in range(5)], (6, "coffee", 0.9))
    desk.profile(
        'keywords = ["cocoa"]', "[[profile]]", 'name = "keen"', 'query = "cocoa"', "min_posterior = 0.1"
    )
    assert [each.profile for each in desk.run().alerts] == ["keen"]


def test_hits_within_a_minute_are_one_alert_however_the_recording_arrives(desk, tmp_path):
    words = [(time, "cocoa" if time in (10, 60, 110, 300) else "weather") for time in range(0, 400, 2)]
    desk.profile('keywords = ["cocoa"]')
    raised = []
    for past in (20, 50, 200, 200):
        desk.hear(*words[:past])
        raised += desk.run().alerts
    at_once = desk.run(state=tmp_path / "other").alerts
    assert [[why.time for why in each.why] for each in at_once] == [[10, 60, 110], [300]]
    assert [each.id for each in raised] == [each.id for each in at_once]
    assert lattice_ie.read_alerts(desk.state)[-1].end == at_once[0].end
    desk.index.unlink()
    desk.hear(*[(time + 1.5, word) for time, word in words], (900, "cocoa"))
    assert [each.time for each in desk.run().alerts] == [900]


def test_a_new_profile_looks_back_and_an_edited_one_goes_on(desk):
    desk.add(a="cocoa", b="cocoa", c="cocoa", d="tin")
    desk.profile('keywords = ["cocoa"]', "look_back = 3")
    assert desk.recordings() == ["b", "c"]
    desk.profile('keywords = ["cocoa", "tin"]')
    desk.add(e="tin", b="more cocoa")
    assert desk.recordings() == ["e"]


def test_the_tracker_finds_a_story_like_the_example(desk):
    chance = random.Random(1)
    words = ["".join(chance.choices("bdfgklmnprt", k=6)) for _ in range(400)]
    subject = "volcano eruption lava ash crater "
    desk.add(**{f"n{at}": " ".join(chance.choices(words, k=30)) for at in range(120)}, seed=subject * 2)
    desk.profile('example_stories = ["seed"]', "[[profile]]", 'name = "text"', f'examples = ["{subject}"]')
    assert [(each.profile, each.story) for each in desk.run().alerts] == [("text", "seed")]
    lattice_ie.remove_from_index(desk.index, "seed")
    desk.add(off=" ".join(words[:30]), on="lava and ash pour from the crater as the eruption spreads lava")
    found = [(each.profile, each.story, each.why[0].kind) for each in desk.run().alerts]
    assert found == [("client", "on", "tracker"), ("text", "on", "tracker")]


@pytest.mark.parametrize("fault", ['query = "NOT tin"', 'example_stories = ["lost"]', 'keywords = ["?"]'])
def test_an_unusable_profile_keeps_its_place_and_stops_no_other(desk, fault):
    desk.add(a="cocoa")
    desk.profile(fault, "[[profile]]", 'name = "other"', 'keywords = ["cocoa"]')
    run = desk.run()
    assert [each.profile for each in run.alerts] == ["other"]
    assert "profile 'client'" in run.problems[0]
    desk.profile('keywords = ["cocoa"]')
    assert desk.recordings() == ["a"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('keyword = ["tin"]', "Did you mean 'keywords'"),
        ("keywords = [3]", "Expected `str`"),
        ("keywords = [", "is not TOML"),
        ("", "give keywords"),
        ('query = "date:2024-13"', "date"),
        ('query = "a"\nemail = "a@example.org"', "needs a mail server"),
        ('query = "a"\nwebhook = "hooks/news"', "must be an http"),
        ('query = "a"\nfile = "profiles.toml"', "among the inputs"),
        ('query = "a"\n[[profile]]\nname = "client"\nquery = "b"', "another profile"),
        ('query = "a"\n[smtp]\npassword = "x"', "'password' is unknown"),
        ('query = "a"\n[smtp]\nhost = "localhost"\nsender = "a@b.org\\nBcc: c@d.org"', "not a bare"),
    ],
)
def test_mistakes_are_named(desk, line, cause):
    desk.profile(line)
    with pytest.raises(LatticeIEError, match=cause):
        desk.run()


def test_profiles_from_a_spreadsheet(desk, write, post_office):
    office = post_office()
    desk.add(a="cocoa", b="tin and zinc")
    rows = '\ufeffName;Keywords;Query;E-mail\r\nCafé;"cocoa; tea";;a@example.org\r\nMine;;tin AND zinc;\r\n'
    desk.profiles = write("profiles.csv", rows)
    run = desk.run(smtp=write("mail.toml", office.settings))
    assert [(each.profile, each.story) for each in run.alerts] == [("Café", "a"), ("Mine", "b")]
    assert [mail["Subject"] for _, mail in office.mails] == ["Café: a"]


def test_the_state_is_read_by_pages(desk):
    assert lattice_ie.read_alerts(desk.state) == []
    desk.add(a="tin", b="tin", c="tin")
    desk.profile('keywords = ["tin"]')
    desk.run()
    first = lattice_ie.read_alerts(desk.state, 2)
    assert [each.story for each in first + lattice_ie.read_alerts(desk.state, 2, first[-1].id)] == [*"cba"]
    with pytest.raises(LatticeIEError, match="is not a state of alerts"):
        lattice_ie.read_alerts(desk.index)


def test_a_state_of_format_1_still_serves(desk):
    shutil.copy(Path(__file__).with_name("format-1.alerts"), desk.state)
    (old,) = lattice_ie.read_alerts(desk.state)
    assert (old.story, old.status, old.why[0].text) == ("a", "delivered", "cocoa")
    desk.add(a="cocoa", b="cocoa")
    desk.profile('keywords = ["cocoa"]')
    assert desk.recordings() == ["b"]
