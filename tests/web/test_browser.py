"""The real server in a real Chromium."""

from urllib.parse import urlencode

import pytest


@pytest.fixture(scope="module")
def browser(chromium):
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, timeout=120_000)


@pytest.fixture(scope="module")
def address(serving):
    with serving() as (address, _):
        yield address


@pytest.fixture
def page(browser, address):
    """It fails on a script's error, a breach of the security policy, or a request to anywhere else."""
    page, problems = browser.new_page(base_url=address), []
    page.set_default_timeout(120_000)
    page.on("pageerror", lambda error: problems.append(error))
    page.on("console", lambda message: message.type == "error" and problems.append(message.text))
    page.on("request", lambda sent: sent.url.startswith((address, "data:")) or problems.append(sent.url))
    yield page
    page.close()
    assert problems == []


def where_it_plays(page, action):
    """The time at which the sound starts after the action."""
    page.evaluate("""() => {
        const audio = document.querySelector("audio");
        audio.pause();
        window.started = new Promise((resolve) => audio.addEventListener("playing", () => {
            audio.pause();
            resolve(audio.currentTime);
        }, { once: true }));
    }""")
    action()
    return page.evaluate("Promise.race([started, new Promise((resolve) => setTimeout(resolve, 60000))])")


def test_from_a_query_to_the_sound_of_a_word(page):
    page.goto("/")
    page.get_by_role("searchbox", name="Query").fill("pilots river")
    page.keyboard.press("Enter")
    page.get_by_role("link", name="San Francisco").click()
    page.get_by_role("link", name="Remove the filter").wait_for()
    assert page.locator(".results > li").count() == 1
    assert "pilots" in page.locator("mark.match").all_inner_texts()
    button = page.get_by_role("button", name="Play bulletin")
    assert where_it_plays(page, button.click) == pytest.approx(
        float(button.get_attribute("data-start")), abs=1
    )

    page.get_by_role("link", name="bulletin-001").click()
    assert page.locator("#here.chosen").inner_text() == "pilots"
    assert where_it_plays(page, page.get_by_text("winner", exact=True).click) == pytest.approx(23, abs=1)
    assert where_it_plays(page, page.get_by_text("streamlined", exact=True).click) == pytest.approx(7, abs=1)
    assert "sri 0." in page.get_by_role("status").inner_text()


def test_the_keyboard_reaches_words(page):
    page.goto("/recording?name=bulletin")
    page.locator(".words").nth(3).focus()
    for key in ("ArrowRight", "ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert page.get_by_role("status").inner_text().startswith("anderson")
    assert where_it_plays(page, lambda: page.keyboard.press("Enter")) == pytest.approx(14, abs=1)


def test_the_timeline_leads_to_a_story_without_audio(page):
    page.goto("/recording?name=evening")
    page.locator("svg.stories a").nth(2).click()
    page.locator("#here.chosen").click()
    assert page.locator(".story:has(#here) h2").inner_text() == "evening-003"
    assert page.locator("audio, .play").count() == 0


def test_markup_stays_text_and_pages_fit_a_phone(page, markup, odd_name):
    page.set_viewport_size({"width": 360, "height": 700})
    odd = urlencode({"name": odd_name, "t": 1.5})
    for path in (f"/?{urlencode({'q': f'zebra {markup}'})}", f"/recording?{odd}", "/recordings", "/alerts"):
        page.goto(path)
        assert markup in page.locator("main").inner_text()
        assert page.locator("img").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.goto("/?q=zebra")
    page.locator(".results h2 a").first.click()
    page.locator("#here.chosen").wait_for()
    page.locator(".word").last.click()
    assert page.get_by_role("heading", level=1).inner_text() == odd_name
    assert page.locator(".metadata dd").inner_text() == markup
    assert page.get_by_role("status").inner_text().startswith(markup)


def test_the_form_signs_in_and_the_token_is_not_logged(browser, serving):
    token, page = "a-token-for-the-tests", browser.new_page()
    with serving("--token", token) as (address, server):
        assert page.goto(f"{address}recording?name=bulletin").status == 401
        page.get_by_label("Token").fill(token)
        page.keyboard.press("Enter")
        word = page.get_by_text("winner", exact=True)
        word.wait_for()
        page.wait_for_load_state()
        assert where_it_plays(page, word.click) == pytest.approx(23, abs=1)
        assert page.goto(f"{address}?token={token}").url == address
        server.terminate()
        assert token not in server.stderr.read()
