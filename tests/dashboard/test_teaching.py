import re

import pytest
from playwright.sync_api import expect

from tests.support.lessons import photo, tidied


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
    expect(ready).to_have_count(3)
    page.keyboard.press("r")
    expect(page.locator(".album li")).to_have_text(["Right"])
    assert verdicts() == ["right"]
    expect(ready.last).to_contain_text("Undo")
    page.keyboard.press("u")
    expect(page.locator(".album li")).to_have_count(0)
    assert verdicts() == []
