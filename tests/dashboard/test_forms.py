"""What holds for every form: its faults are seen, and it changes only what the user changed."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.waiting import free_port


@pytest.fixture
def gate(daemon):
    """A stream that is never opened."""
    url = f"rtsp://admin:old@127.0.0.1:{free_port()}/main"
    return daemon.add("gate", url, tags=["News, UK"], paused=True)


def test_a_fault_comes_into_view_at_its_field_and_in_the_forms_words(tab, gate):
    tab.resize(360, 560)
    page = tab.open(view="alerts")
    tab.click("Rules and silences")
    tab.click("Add rule")
    page.get_by_label("Alert me of").fill("a cat")
    fold = page.get_by_text("Cool-down and hours")
    for label, bad, good, words in [
        ("Cool-down (seconds)", "-1", "0", "Cool-down (seconds): Value must"),
        ("Time zone", "Mars", "UTC", "Time zone: there is no such time zone"),
        ("Time zone", "", "UTC", "“Hours” need a “Time zone”"),
        ("Streams", "x" * 65, "", "Streams: should have at most 64 characters"),
    ]:
        field = page.get_by_role("dialog").get_by_label(label, exact=True)
        if not page.get_by_label("Time zone").is_visible():
            fold.click()
        page.get_by_label("Hours", exact=True).fill("sat")
        field.fill(bad)
        fold.click()
        tab.click("Save rule")
        tab.expect_refusal(words)
        expect(page.locator("[aria-invalid]:focus")).to_be_in_viewport()
        field.fill(good)


def test_a_name_that_is_not_there_is_said_in_place_and_is_no_outage(tab, gate):
    tab.expects_refusals = True
    for address, words in [
        ({"view": "wall", "q": "a cat", "tag": "gone"}, "has the tag 'gone'"),
        ({"view": "alerts", "rule": "gone"}, "No alert fits this filter"),
    ]:
        page = tab.open(**address)
        expect(page.get_by_role("main")).to_contain_text(words)
    tab.click("Add rule")
    page.get_by_label("Alert me of").fill("a cat")
    page.get_by_label("Plus those tagged").fill("outd")
    expect(page.locator(".preview")).to_contain_text("has the tag 'outd'")
    assert "Not updating" not in page.locator("#banners").inner_text()


def test_back_closes_one_dialog_and_a_closed_one_costs_no_step(tab, gate):
    page = tab.open(view="streams")
    dialogs = page.get_by_role("dialog")
    page.get_by_role("link", name="Alerts").click()
    tab.click("Add rule")
    tab.click("Add receiver")
    for left in (1, 0):
        page.go_back()
        expect(dialogs).to_have_count(left)
    tab.expect_showing("Alerts")
    tab.click("Add silence")
    tab.click("Cancel")
    page.go_back()
    tab.expect_showing("Streams")


def test_an_action_runs_once_however_it_is_pressed(tab, daemon, gate):
    held = []
    page = tab.open(view="alerts")
    tab.click("Add silence")
    page.route(
        "**/silences",
        lambda route: held.append(route) if route.request.post_data else route.fallback(),
    )
    for _ in range(3):
        page.get_by_label("Comment").press("Enter")
    tab.until(lambda: held)[0].continue_()
    expect(page.locator(".silence")).to_have_count(1)
    page.get_by_role("button", name="End").dblclick(delay=100)
    expect(page.locator(".silence")).to_have_count(0)
    assert len(held) == sum("/silences/" in url for url in tab.requests) == 1


def test_an_edit_keeps_tags_whole_and_what_another_admin_changed(tab, daemon, gate):
    page = tab.open(view="streams")
    tab.click("Edit gate")
    daemon.api.patch("/streams/gate", json={"rotate": 90}).raise_for_status()
    tags = page.get_by_label("Tags")
    tags.fill(tags.input_value() + ', 12" dome')
    tab.click("Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    stream = daemon.get("/streams/gate")
    assert (stream["tags"], stream["rotate"]) == (["News, UK", '12" dome'], 90)

    daemon.add("yard", f"rtsp://127.0.0.1:{free_port()}/", paused=True)
    daemon.post("/rules", name="Outage", kind="down", tags=["News, UK"])
    tab.open(view="alerts")
    tab.click("Edit Outage")
    daemon.api.patch("/rules/Outage", json={"for_seconds": 60}).raise_for_status()
    page.get_by_role("dialog").get_by_label("Streams").fill("yard")
    expect(page.get_by_text("These add up, to 2 of 2 streams")).to_be_visible()
    tab.click("Save rule")
    expect(page.locator(".rule")).to_contain_text("yard, plus all tagged #News, UK · after 1 min")
    expect(page.locator(".rule")).to_contain_text("Notifies nobody")


def test_try_it_and_save_judge_a_moved_camera_alike(tab, daemon, gate):
    page = tab.open(view="streams")
    tab.click("Edit gate")
    moved = f"rtsp://admin:***@127.0.0.1:{free_port()}/main"
    page.get_by_label("URL").fill(moved)
    tab.click("Try it")
    tab.expect_refusal("The host has changed")
    tab.click("Save")
    expect(page.get_by_text("The host has changed")).to_have_count(2)
    tab.expect_refusal("The host has changed")

    page.get_by_text("Camera login").click()
    page.get_by_label("Password").fill("new")
    tab.click("Try it")
    tab.expect_refusal("The connection was refused")
    tab.click("Save")
    expect(page.get_by_role("dialog")).to_have_count(0)
    assert moved.replace("***", "new") in daemon.get("/export", secrets=True)["text"]


def test_what_a_rule_needs_goes_only_when_forced_and_the_rule_then_says_so(tab, daemon, gate):
    daemon.add("yard", f"rtsp://127.0.0.1:{free_port()}/", paused=True)
    daemon.post("/concepts", name="zebra", description="striped, horse-like")
    daemon.post("/rules", name="Safari", query="zebra", streams=["gate"])
    silence = daemon.post("/silences", tags=["News, UK"], for_seconds=60)
    page = tab.open(view="streams")
    tab.click("Remove gate")
    tab.click("Remove")
    tab.expect_refusal(re.compile("used by the rule 'Safari'.*or remove anyway"))
    tab.click("Remove anyway")
    expect(page.locator(".stream-row")).to_have_count(1)
    page.get_by_role("link", name="Alerts").click()
    expect(page.locator(".rule")).to_contain_text(re.compile("Cannot fire.*no stream named 'gate'"))
    expect(page.locator(".silence")).to_contain_text("no stream has the tag 'News, UK'")
    daemon.api.delete(f"/silences/{silence['id']}")

    tab.open()
    tab.click("Describe a concept")
    tab.click("Edit zebra")
    page.get_by_label("Description").fill("stripes, four legs")
    tab.click("Save concept")
    tab.expect_refusal("the rule 'Safari' would look for the new description")
    tab.click("Save anyway")
    expect(page.get_by_role("searchbox").first).to_have_value("zebra")
    page.go_back()
    tab.click("Describe a concept")
    tab.click("Remove zebra")
    expect(page.get_by_text("Its description, “stripes, four legs”, is deleted")).to_be_visible()
    tab.click("Remove")
    tab.expect_refusal("used by the rule 'Safari'")
    tab.click("Remove anyway")
    tab.until(lambda: not daemon.get("/concepts")["descriptions"])
