"""A stream's further settings, and its flags, on the page."""

import numpy as np
from playwright.sync_api import expect

from tests.dashboard.test_playback import expect_picture, picture_of


def test_a_still_stream_plays_as_its_form_turned_it_and_is_flagged_frozen(tab, daemon, still):
    page = tab.open()
    tab.click("Add stream")
    page.get_by_label("URL").fill(str(still("astronaut")))
    page.get_by_text("More settings").click()
    page.get_by_label("Substream").fill(str(still("cat")))
    page.get_by_label("Rotate").select_option("90° clockwise")
    page.get_by_label("RTSP transport").select_option("udp")
    page.get_by_label("HTTP headers").fill("Referer: https://a/\n\nX-Key: b")
    page.get_by_label("Keep a history").uncheck()
    tab.click("Try it")
    expect(page.get_by_alt_text("The stream's picture")).to_have_js_property("naturalWidth", 240)
    tab.click("Add")
    expect(page.get_by_text("Added astronaut")).to_be_visible()
    stream = daemon.wait_until("astronaut")
    assert (stream["rotate"], stream["history"], stream["verify_tls"]) == (90, False, True)
    assert (stream["transport"], list(stream["headers"])) == ("udp", ["Referer", "X-Key"])
    tab.open(pin="astronaut")
    tab.expect_motion()
    expect_picture(tab, "video", np.rot90(picture_of("astronaut"), -1))
    tab.open(view="streams")
    expect(page.locator(".stream-row")).to_contain_text("Frozen")
    assert "live, frozen" in daemon.cli("ls").stdout
    assert daemon.get("/search", q="a cat")["results"][0]["match"]
