import shutil
import subprocess

import pytest

pytestmark = [pytest.mark.integration, pytest.mark.filterwarnings("default")]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        offline = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=offline)


@pytest.fixture
def page(browser, server):
    """Fails any test in which the page throws, opens a dialog or asks another host."""
    problems = []
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.on("pageerror", lambda error: problems.append(error))
    page.on("dialog", lambda dialog: problems.append(dialog))
    local = (server.url, "data:", "blob:")
    page.on("request", lambda asked: asked.url.startswith(local) or problems.append(asked))
    page.goto(server.url)
    page.locator(".tree svg").wait_for()
    yield page
    page.close()
    assert not problems


@pytest.fixture
def expect():
    from playwright.sync_api import expect

    return expect


def test_typing_shows_the_tree_and_nodes_light_their_words(page, expect, fast):
    page.get_by_label("Text").fill("")
    page.keyboard.type(text := "The dog chased a ball.")
    expect(page.locator(".brackets")).to_have_text(str(fast.parse(text)[0].tree))
    page.locator(".node text", has_text="VP").hover()
    expect(page.locator(".words .lit")).to_have_text(["chased", "a", "ball"])
    page.mouse.move(0, 0)
    page.locator(".tree").press("ArrowRight")
    page.keyboard.press("ArrowRight")
    expect(page.locator(".words .lit")).to_have_text(["The", "dog"])


def test_markup_stays_text(page, expect):
    page.get_by_label("Text").fill(text := "<script>alert(1)</script> <img src=x onerror=alert(1)>")
    expect(page.locator(".words")).to_have_text(text)
    page.get_by_role("button", name="Step through").click()
    expect(page.locator(".heat")).to_contain_text("script")
    assert page.locator("#results script, #results img").count() == 0


def test_steps_and_other_trees(page, expect):
    page.get_by_role("button", name="Step through").click()
    expect(page.locator(".heat td.chosen")).to_have_count(8)
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".position")).to_contain_text("Iteration 2")
    page.get_by_label("Model").select_option("accurate")
    page.get_by_role("button", name="Other trees").click()
    expect(page.locator(".position")).to_contain_text("Tree 1 of 10")
    best = page.locator(".brackets").text_content()
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".brackets")).not_to_have_text(best)


def test_the_copied_command_runs_and_the_drawing_saves(page, expect):
    page.get_by_label("Text").fill(text := "It's $HOME `now`.")
    expect(page.locator(".words")).to_have_text(text)
    page.get_by_role("button", name="Copy curl").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    command = page.evaluate("navigator.clipboard.readText()")
    output = subprocess.check_output(command, shell=True, text=True)
    assert page.locator(".brackets").text_content() in output
    with page.expect_download() as download:
        page.get_by_role("button", name="Save SVG").click()
    assert download.value.path().read_text().startswith("<svg")


def test_a_phone_never_scrolls_sideways_and_errors_are_shown(page, expect):
    page.set_viewport_size({"width": 375, "height": 700})
    page.get_by_label("Text").fill("We found " + "a box on a shelf and " * 20 + "a key.")
    expect(page.locator(".words")).to_contain_text("a key")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("button", name="Step through").click()
    expect(page.get_by_role("alert")).to_contain_text("up to 100 tokens")


def test_the_reference_loads_from_this_host_alone(page, expect, server):
    page.goto(f"{server.url}/docs")
    expect(page.get_by_text("/v1/phrases")).to_be_visible()
