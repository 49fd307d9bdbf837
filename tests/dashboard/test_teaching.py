import re

import pytest
from playwright.sync_api import expect

from tests.dashboard.test_quality import faults
from tests.support.lessons import LEFT, RIGHT, collage, film, photo, tidied


@pytest.fixture(autouse=True)
def tidy(daemon, porch_and_pad):
    with tidied(daemon):
        yield


def test_a_visitor_searches_by_picture_and_by_description(tab):
    page = tab.open()
    tab.click("Search by picture")
    page.get_by_label("Add pictures").set_input_files(photo("cat"))
    page.get_by_label("With these words").fill("a pet")
    tab.click("Search")
    tab.expect_showing("porch")
    expect(page.get_by_role("searchbox").first).to_have_value(re.compile(r"^like:\w+ a pet$"))
    expect(page.locator("img.example")).to_be_visible()

    tab.open(pin="pad")
    tab.click("More like this")
    expect(page.get_by_role("searchbox").first).to_have_value(re.compile(r"^like:\w+$"))
    tab.expect_showing("pad")

    tab.open()
    tab.click("Describe a concept")
    page.get_by_label("Name").fill("<b>quarry")
    page.get_by_label("Description").fill("a cat, whiskers, striped fur")
    tab.click("Save concept")
    tab.expect_showing("porch")
    tab.open(q="<b>quarry AND NOT a rocket")
    expect(page.locator(".part")).to_have_text([re.compile("<b>quarry"), "a rocket<1%"])


def test_a_rule_is_taught_from_a_result_and_by_keys(tab, daemon):
    def verdicts():
        return [each["verdict"] for each in daemon.get("/rules/my pets/answers")["answers"]]

    daemon.post("/rules", name="my pets", query="a cat", streams=["porch"])
    page = tab.open(q="a cat")
    tab.expect_showing("porch")
    tab.click("Wrong")
    expect(page.get_by_role("searchbox").first).to_have_value('taught:"my pets"')
    expect(page.get_by_role("heading", name="Nothing matches")).to_be_visible()
    tab.click("Undo")
    tab.expect_showing("porch")

    tab.click("Teach")
    ready = page.locator(".teaching .tools button:not([aria-disabled])")
    expect(ready).to_have_count(4)
    page.keyboard.press("b")
    expect(page.get_by_text("Only the thing in the box counts")).to_be_visible()
    page.keyboard.press("r")
    expect(page.locator(".album .zone")).to_be_visible()
    expect(page.locator(".album li")).to_have_text(["Right"])
    assert verdicts() == ["right"]
    expect(ready.last).to_contain_text("Undo")
    page.keyboard.press("u")
    expect(page.locator(".album li")).to_have_count(0)
    assert verdicts() == []


def drag(page, box):
    board = page.locator("dialog .zone-board").last
    expect(board).to_be_visible()
    x, y, width, height = board.bounding_box().values()
    page.mouse.move(x + box[0] * width, y + box[1] * height)
    page.mouse.down()
    page.mouse.move(x + box[2] * width, y + box[3] * height, steps=3)
    page.mouse.up()


def test_a_thing_is_pointed_at_and_an_alert_keeps_its_answer_until_it_is_taken_back(tab, daemon):
    def answers():
        return [(a["verdict"], a["box"]) for a in daemon.get("/rules/lane cats/answers")["answers"]]

    both = collage("bricks", {LEFT: "cat", RIGHT: "rocket"})
    daemon.add("lane", film(daemon.folder / "both.mp4", [both] * 30))
    daemon.post("/rules", name="lane cats", query="a cat", streams=["lane"])
    page = tab.open(pin="lane")
    tab.expect_showing("lane")
    tab.click("Point")
    expect(page.get_by_text("Only the thing in the box counts")).to_be_visible()
    assert faults(page) == []
    drag(page, RIGHT)
    tab.click("More like this")
    expect(page.get_by_role("searchbox").first).to_have_value(re.compile(r"^like:\w+$"))
    assert daemon.get("/examples")["examples"][0]["box"] == pytest.approx(RIGHT, abs=0.02)

    tab.resize(1280, 720)
    tab.open(view="alerts")
    evidence = page.get_by_role("button", name="picture and clip of lane cats").first
    evidence.click()
    tab.click("Right")
    expect(page.locator(".alert", has_text="Answered right")).to_have_count(1)
    page.reload()
    evidence.click()
    expect(page.get_by_role("button", name="Right", pressed=True)).to_be_visible()
    tab.click("Point")
    drag(page, LEFT)
    page.keyboard.press("Shift+ArrowDown")
    tab.click("Wrong")
    expect(page.get_by_text("Answered wrong, for the thing pointed at.")).to_be_visible()
    assert answers() == [("wrong", pytest.approx((*LEFT[:3], LEFT[3] + 0.02), abs=0.01))]
    tab.click("Take back")
    expect(page.get_by_text("Answered")).to_have_count(0)
    assert answers() == []
