"""The page in a real headless browser: Playwright driving the system's Chromium."""

import shutil

import pytest

sync_api = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser):
    with browser.new_context(offline=True) as context:
        yield context.new_page()


@pytest.fixture
def shown(page, hostile_trace, tmp_path):
    (tmp_path / "run.html").write_text(hostile_trace.to_html(), "utf-8")
    page.goto((tmp_path / "run.html").as_uri())
    return page


# In a notebook the fragment has no content security policy around it.
@pytest.mark.parametrize("form", ["to_html", "_repr_html_"])
def test_model_text_stays_text_and_nothing_is_fetched(page, hostile_trace, hostile_text, form):
    events = []
    for name in ("request", "dialog", "pageerror", "console"):
        page.on(name, lambda event: events.append(event))
    page.set_content(getattr(hostile_trace, form)())
    escaped = hostile_text.replace("\x1b[2J\x9b1m\r\u202e", r"\x1b[2J\x9b1m\r\u202e")
    assert page.locator(".text").inner_text() == f'{{"<b>\\u001b": "{escaped}晴"}}{escaped}!'
    assert page.locator(".prompt").inner_text() == escaped
    assert page.locator("script, img, td b").count() == 0
    assert page.title() != "run"
    assert events == []


def test_hovering_gives_the_alternatives(shown):
    assert shown.locator(".details:visible").count() == 0
    shown.locator(".token > .piece").nth(2).hover()
    details = shown.locator(".details:visible").inner_text()
    for expected in ("25.0%", "5 allowed", "Would rather have said", "<script>", "runner-up", "12.5%"):
        assert expected in details


def test_so_does_the_keyboard(shown):
    for _ in range(3):
        shown.keyboard.press("Tab")
    assert "runner-up" in shown.locator(".details:visible").inner_text()


def test_origin_and_confidence_have_their_colours(shown):
    looks = shown.locator(".token").evaluate_all(
        "tokens => tokens.map(getComputedStyle).map(style => [style.color, style.backgroundColor])"
    )
    forced, doubtful, drafted, sure = looks[0], looks[2], looks[3], looks[6]
    assert len({forced[0], doubtful[0], drafted[0]}) == 3
    assert len({doubtful[1], drafted[1], sure[1]}) == 3


def test_the_overridden_field_is_named(shown):
    assert shown.locator("td").first.inner_text() == r"/<b>\x1b"


def test_nothing_runs_off_a_phone(shown):
    shown.set_viewport_size({"width": 360, "height": 700})
    shown.locator(".token").nth(2).focus()
    assert shown.evaluate("document.documentElement.scrollWidth") <= 360
