"""The Streams and Wall views."""

import re
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.dashboard.browser import Tab
from tests.support.daemon import Daemon
from tests.support.waiting import free_port


def test_a_url_is_tried_before_it_is_saved(tab, daemon, still):
    page = tab.open()
    tab.click("Add stream")
    page.get_by_label("URL").fill(f"rtsp://127.0.0.1:{free_port()}/door")
    tab.click("Try it")
    expect(page.get_by_text("The connection was refused")).to_be_visible()
    page.get_by_label("URL").fill(str(still("cat")))
    tab.click("Try it")
    expect(page.get_by_alt_text("The stream's picture")).to_have_js_property("naturalWidth", 320)
    assert daemon.get("/streams")["streams"] == []


@pytest.mark.usefixtures("porch_and_pad")
def test_a_stream_is_edited_paused_and_removed(tab, daemon):
    page = tab.open(view="streams")
    row = page.locator(".stream-row", has_text="porch")
    expect(row).to_contain_text(re.compile("Live.*H264.*of a core"))
    tab.click("Edit porch")
    page.get_by_label("Tags").fill("home, front")
    tab.click("Save")
    expect(row).to_contain_text("#home #front")
    tab.click("Pause porch")
    expect(row).to_contain_text("Paused")
    tab.click("Remove pad")
    tab.click("Remove")
    expect(page.locator(".stream-row")).to_have_count(1)
    (stream,) = daemon.get("/streams")["streams"]
    assert (stream["tags"], stream["paused"]) == (["home", "front"], True)


def test_a_configs_stream_stays_paused_and_the_browser_signed_in_through_a_restart(
    browser, tmp_path
):
    config = tmp_path / "streamd.yaml"
    config.write_text(f"streams: [{{name: gate, url: 'rtsp://127.0.0.1:{free_port()}/'}}]")
    with (
        Daemon(tmp_path, "--config", config, "--workers", 0) as daemon,
        closing(Tab(browser, daemon)) as tab,
    ):
        page = tab.open(view="streams")
        tab.click("Pause gate")
        expect(page.locator(".stream-row")).to_contain_text("Paused")
        daemon.stop()
        daemon.start()
        page.reload()
        expect(page.locator(".stream-row")).to_contain_text("Paused")


def test_a_playlist_goes_in_but_for_its_bad_line(tab, tmp_path):
    playlist = tmp_path / "cameras.m3u"
    playlist.write_text(f"#EXTM3U\n#EXTINF:-1,Gate\nrtsp://127.0.0.1:{free_port()}/a\ngopher://a\n")
    page = tab.open(view="streams")
    tab.click("Import")
    page.get_by_label("Or choose a file").set_input_files(playlist)
    expect(page.get_by_label("URLs")).to_have_value(playlist.read_text())
    tab.click("Import")
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("Added 1 stream.*Line 4"))
    page.keyboard.press("Escape")
    expect(page.locator(".stream-row")).to_contain_text(re.compile("Gate.*Down.*refused"))


@pytest.mark.usefixtures("porch_and_pad")
def test_the_wall_ranks_and_filters_but_holds_still_under_the_pointer(tab, daemon, still):
    page = tab.open(view="wall", q="a cat")
    names = page.locator(".tile strong")
    expect(names).to_have_text(["porch", "pad"])
    names.first.hover()
    daemon.api.patch("/streams/pad", json={"url": str(still("cat"))}).raise_for_status()
    daemon.api.patch("/streams/porch", json={"url": str(still("rocket"))}).raise_for_status()
    expect(page.locator(".match strong")).to_have_text(["pad"])
    assert names.all_text_contents() == ["porch", "pad"]
    page.mouse.move(0, 0)
    expect(names).to_have_text(["pad", "porch"])
    tab.click("home")
    expect(names).to_have_text(["porch"])


@pytest.mark.usefixtures("porch_and_pad")
def test_of_hundreds_of_streams_only_those_in_view_are_drawn(tab, daemon):
    def stills(name=""):
        return [url for url in tab.requests if f"{name}/still?" in url]

    camera = f"rtsp://127.0.0.1:{free_port()}"
    rows = [f"camera {number},{camera}/{number},yes" for number in range(200)]
    daemon.post("/streams/import", text="\n".join(["name,url,paused", *rows]))
    page = tab.open(view="wall")
    tab.until(lambda: stills("porch") and stills("pad"))
    assert page.locator(".tile").count() < 50
    page.keyboard.press("End")
    expect(page.get_by_text("camera 199")).to_be_in_viewport()
    assert page.locator(".tile").count() < 50
    assert len(stills()) == len(stills("porch") + stills("pad"))

    # The live streams come last in this list, far below the viewport.
    page.get_by_role("link", name="Streams").click()
    expect(page.get_by_text("camera 0", exact=True)).to_be_visible()
    tab.requests.clear()
    tab.until(lambda: sum(url.endswith("/streams") for url in tab.requests))
    assert stills() == []
    assert page.locator(".stream-row").count() < 30
    page.get_by_label("Filter streams").fill("live home")
    expect(page.locator(".stream-row a")).to_have_text(["porch"])
    tab.until(lambda: stills("porch"))


def test_a_worker_that_is_behind_gets_a_banner(tab):
    tab.page.route("**/workers", lambda route: route.fulfill(json={"workers": [{"behind": True}]}))
    expect(tab.open().get_by_text("A worker is behind")).to_be_visible()
    failing = {"workers": [], "fault": "no worker can start: it hangs"}
    tab.page.route("**/workers", lambda route: route.fulfill(json=failing))
    expect(tab.page.locator("#banners")).to_contain_text("No worker can start: it hangs.")
