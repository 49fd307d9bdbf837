"""Drawing zones, and showing where a thing is."""

import pytest
from playwright.sync_api import expect


@pytest.mark.usefixtures("porch_and_pad")
def test_a_zone_is_drawn_on_a_phone_moved_and_saved_but_not_over_anothers(tab, daemon):
    tab.resize(360, 640)
    page = tab.open(view="streams")
    tab.click("Zones of porch")
    board = page.locator(".zone-board.pictured").bounding_box()

    def drag(*points):
        for (x, y), then in zip(points, (page.mouse.down, page.mouse.up), strict=True):
            page.mouse.move(
                board["x"] + x * board["width"], board["y"] + y * board["height"], steps=5
            )
            then()

    drag((0.1, 0.2), (0.4, 0.6))
    page.keyboard.type("door")
    assert page.locator(".zone-board").bounding_box() == board
    drag((0.3, 0.4), (0.5, 0.4))
    tab.click("Add mask")
    page.get_by_label("Right, %").last.fill("0")
    tab.click("Save")
    tab.expect_refusal("Left, %: its left edge must be less")
    page.get_by_label("Right, %").last.fill("25")
    tab.click("Save")
    door, mask = tab.until(lambda: daemon.get("/zones")["zones"])
    assert (door["name"], door["box"]) == ("door", pytest.approx([0.3, 0.2, 0.6, 0.6], abs=0.01))
    assert (mask["mask"], mask["box"]) == (True, [0, 0, 0.25, 0.08])

    tab.open(view="streams")
    tab.click("Zones of porch")
    daemon.post("/streams/porch/zones", name="step", box=[0, 0.5, 0.5, 1])
    tab.click("Save")
    tab.expect_refusal("Somebody else has changed these zones")
    assert len(daemon.get("/zones")["zones"]) == 3


@pytest.mark.usefixtures("porch_and_pad")
def test_where_is_shown_on_the_stream_that_is_playing(tab):
    page = tab.open(q="a rocket")
    tab.expect_showing("pad")
    tab.click("Show where")
    expect(page.get_by_role("dialog")).to_contain_text("a rocket: ")
    expect(page.get_by_role("dialog").get_by_role("img")).to_have_js_property("naturalWidth", 320)
