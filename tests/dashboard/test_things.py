"""Arrivals, counts and boxes, and a camera that cannot see."""

import re

import pytest
from playwright.sync_api import expect

from streamd.demo.slideshow import with_noise, write_h264
from tests.alerts.test_hard_cameras import SIZE, WALL, with_cat

RATE = 10


def visit(time):
    """A cat walks in from the left, and sits at 180 of the picture's 480 pixels."""
    return with_cat(WALL, min(180, round(160 * (time - 2)) - 140))


def test_a_thing_that_arrives_is_alerted_counted_and_boxed(tab, daemon):
    path = daemon.folder / "visit.mp4"
    write_h264(path, with_noise(visit(step / RATE) for step in range(16 * RATE)), SIZE, RATE)
    page = tab.open(view="alerts")
    tab.click("Add rule")
    page.get_by_label("Kind").select_option("arrives")
    page.get_by_label("Alert me of").fill("a cat")
    tab.click("Save rule")
    expect(page.locator(".rule")).to_contain_text("Arrival of “a cat”")
    daemon.add("wall", path)

    def is_on_the_cat():
        edges = tab.evaluate("""() => {
            const [stage, box] = [".stage", ".box"].map(
                selector => document.querySelector(selector)?.getBoundingClientRect());
            const scale = Math.min(stage.width / 480, stage.height / 272);
            const left = stage.left + (stage.width - 480 * scale) / 2;
            return box && [(box.left - left) / scale, (box.right - left) / scale];
        }""")
        return edges == pytest.approx([180, 320], abs=15)

    tab.resize(1280, 500)  # The picture then has bars at its sides.
    tab.ask("a cat")
    expect(page.locator(".reading .tally")).to_have_text("1 in view")
    tab.until(is_on_the_cat)
    tab.click("Boxes")
    assert page.locator(".box").count() == 0
    page.get_by_role("link", name="Wall", exact=True).click()
    expect(page.locator(".tile .tally")).to_have_text("1 in view")
    page.get_by_role("link", name="Alerts").click()
    alert = page.locator(".alert", has_text="arrives: a cat").first
    expect(alert).to_contain_text(re.compile(r"Arrival of “a cat” on wall · \d+%"))


def test_a_box_keeps_up_with_a_moving_thing_and_goes_when_its_report_is_old(tab):
    lefts = tab.open().evaluate("""async () => {
        const {Sightings} = await import("./static/video/sightings.js");
        const sightings = new Sightings();
        const thing = (id, left) => ({id, box: [left, 0, left + 0.1, 0.5]});
        for (const [time, left] of [[10, 0.1], [11, 0.2], [11.1, 0.2]]) {
            sightings.add(time, [thing(1, left), thing(2, 0.9)]);
        }
        return [9, 10.5, 12, 14].map(time => sightings.at(time).map(({box}) => +box[0].toFixed(2)));
    }""")
    assert lefts == [[], [0.15, 0.9], [0.3, 0.9], [0.9]]


@pytest.mark.usefixtures("porch_and_pad")
def test_a_blind_camera_is_flagged_wherever_it_is_shown_and_has_a_kind_of_rule(tab, daemon):
    # A real one takes half a minute, and tests/alerts waits for that.
    streams = daemon.get("/streams")
    streams["streams"][0]["blind"] = "it is covered or smeared"
    tab.page.route("**/streams", lambda route: route.fulfill(json=streams))
    page = tab.open(pin="pad")
    expect(page.locator(".stage")).to_contain_text("Blind")
    page.get_by_role("link", name="Wall").click()
    expect(page.locator(".tile", has_text="Blind")).to_contain_text("pad")
    page.get_by_role("link", name="Streams").click()
    page.get_by_label("Filter streams").fill("blind")
    expect(page.locator(".stream-row")).to_contain_text(re.compile("pad.*Blind.*It is covered"))
    page.get_by_role("link", name="Alerts").click()
    tab.click("Add rule")
    page.get_by_label("Kind").select_option("blind")
    tab.click("Save rule")
    expect(page.locator(".rule")).to_contain_text("A stream is blind")
