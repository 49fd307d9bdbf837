import json
from contextlib import closing
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect

from tests.dashboard.browser import Tab
from tests.support.cameras import Camera
from tests.support.daemon import TOKEN
from tests.support.waiting import wait_for
from tests.support.wires import Cable, tcp_server


def test_a_visitor_signs_in_adds_a_stream_and_watches_it(tab, daemon, still):
    page = tab.page
    page.goto(daemon.url)
    expect(page.get_by_text("streamd link")).to_be_visible()
    assert not any("/api/" in url for url in tab.requests)
    page.get_by_label("Or paste the token").fill("not-the-token")
    tab.click("Sign in")
    expect(page.get_by_role("alert")).to_contain_text("not the right one")
    page.get_by_label("Or paste the token").fill(TOKEN)
    tab.click("Sign in")

    expect(page.get_by_role("searchbox")).to_be_visible()
    tab.click("Add stream")
    page.get_by_label("URL").fill(str(still("cat")))
    page.get_by_label("Name").fill("porch")
    tab.click("Add")
    expect(page.get_by_text("In view now")).to_be_visible()
    tab.ask("a cat")
    tab.expect_showing("porch")
    tab.expect_motion()
    expect(page.locator(".wells")).to_contain_text("tabby cat")
    assert page.url == f"{daemon.url}/?q=a+cat"
    assert {json.loads(each).get("query") for each in tab.sent} == {None, "a photo", "a cat"}


def test_the_picture_follows_the_query_from_camera_to_camera(tab, daemon, still, media_server):
    cat, rocket = still("cat"), still("rocket")
    with (
        Camera(media_server.url("hall"), cat) as hall,
        Camera(media_server.url("yard"), rocket) as yard,
    ):
        daemon.add("hall", hall.url)
        daemon.add("yard", yard.url)
        page = tab.open(q="a cat")
        tab.expect_showing("hall")
        hall.show(rocket)
        expect(page.get_by_text("Nothing matches “a cat” right now")).to_be_visible()
        expect(page.locator(".reading .pill")).to_have_text("No match")
        yard.show(cat)
        tab.expect_showing("yard")
        tab.expect_motion()
        expect(page.locator(".switches a")).to_have_text(["yard", "hall"])
        tab.until(lambda: ["/yard/" in url for url in tab.open_videos()] == [True])


@pytest.mark.usefixtures("porch_and_pad")
def test_keys_pin_skip_and_fill_the_screen(tab):
    page = tab.open(q="a cat")
    page.locator(".runner", has_text="pad").press("Enter")
    tab.expect_showing("pad")
    expect(page.get_by_role("button", name="Pin")).to_have_attribute("aria-pressed", "true")
    page.keyboard.press("p")
    tab.expect_showing("porch")
    page.keyboard.press("s")
    tab.expect_showing("Closest: pad")
    page.go_back()
    tab.expect_showing("porch")
    page.go_forward()
    page.reload()
    expect(page.get_by_role("heading", name="Nothing else matches “a cat”")).to_be_visible()
    assert page.url.endswith("?q=a+cat&skip=porch")
    tab.click("Stop skipping porch")
    tab.expect_showing("porch")
    page.keyboard.press("f")
    expect(page.locator(".stage:fullscreen")).to_be_visible()
    page.keyboard.press("f")
    expect(page.locator(".stage:fullscreen")).to_have_count(0)
    page.keyboard.press("/")
    tab.ask("a rocket")
    tab.expect_showing("pad")
    page.go_back()
    tab.expect_showing("porch")


@pytest.mark.usefixtures("porch_and_pad")
def test_a_refused_query_is_explained(tab):
    page = tab.open(q="cat " * 400)
    expect(page.get_by_text("This query cannot be answered")).to_be_visible()


@pytest.mark.usefixtures("porch_and_pad")
def test_a_kiosk_plays_each_query_among_the_streams_of_its_tag(tab):
    page = tab.open(view="kiosk", q=["a cat", "a rocket"])
    expect(page.locator(".stage[data-player=video] .caption")).to_have_text(["porch", "pad"])
    expect(page.get_by_role("searchbox")).to_be_hidden()
    page.get_by_role("button", name="Change the queries").press("Enter")
    page.get_by_label("Only this tag").fill("home")
    tab.click("Open kiosk")
    expect(page.locator(".caption")).to_have_text(["porch", "Closest: porch"])


@pytest.mark.usefixtures("porch_and_pad")
def test_video_stops_in_a_hidden_tab_and_in_another_view(tab):
    hide = """value => {
        Object.defineProperty(document, "hidden", {value, configurable: true});
        document.dispatchEvent(new Event("visibilitychange"));
    }"""
    page = tab.open(q="a cat")
    tab.expect_motion()
    page.evaluate(hide, True)
    tab.until(lambda: not tab.open_videos() and '"cancel"' in "".join(tab.sent))
    page.evaluate(hide, False)
    tab.expect_motion()
    page.get_by_role("link", name="Streams").click()
    tab.until(lambda: not tab.open_videos())


@pytest.mark.usefixtures("porch_and_pad")
def test_the_page_recovers_from_an_outage_and_misses_no_alert(browser, daemon):
    cable = Cable(daemon.port)
    with (
        tcp_server(cable) as port,
        closing(Tab(browser, SimpleNamespace(url=f"http://127.0.0.1:{port}"))) as tab,
    ):
        page = tab.open(q="a cat")
        tab.expect_motion()
        daemon.post("/rules", name="Cats", query="a cat")
        expect(page.locator(".toast", has_text="Cats")).to_be_visible()

        with cable.pulled_out():
            expect(page.get_by_text("Not connected to streamd")).to_be_visible()
            expect(page.locator(".overlay .pill").first).to_be_hidden()
            daemon.post("/rules", name="Meanwhile", query="a cat")
            wait_for(lambda: daemon.get("/alerts", rule="Meanwhile")["alerts"])
        expect(page.locator(".toast", has_text="Meanwhile")).to_be_visible()
        expect(page.get_by_text("Not connected to streamd")).to_be_hidden()
        expect(page.locator(".badge")).to_have_text("2")
        tab.expect_motion()

    # A browser logs each request that finds nobody listening, and a page cannot prevent it.
    assert [each for each in tab.complaints if "net::ERR_" not in each] == []
