from playwright.sync_api import expect

from tests.support.waiting import wait_for


def test_a_moment_is_found_opened_shown_on_its_timeline_and_forgotten(tab, daemon, still):
    daemon.add("launch", still("rocket"))
    wait_for(lambda: daemon.get("/history", q="a rocket", stream="launch")["results"])
    page = tab.open(view="history", stream="launch")
    tab.ask("a giraffe")
    expect(page.get_by_text("Nothing found for “a giraffe”")).to_be_visible()

    tab.open(view="history", q="a rocket")
    page.locator(".results .tile", has_text="launch").first.click()
    expect(page.locator("dialog img")).to_have_js_property("naturalWidth", 224)
    page.get_by_role("link", name="Around this moment").click()
    expect(page.get_by_role("heading", name="Timeline of launch")).to_be_visible()
    expect(page.locator(".bar .hit")).to_have_count(1)

    tab.open(q="a rocket")
    tab.click("Alert me")
    expect(page.locator(".backtest")).to_contain_text("it would have fired once, on launch")

    daemon.api.patch("/streams/launch", json={"history": False}).raise_for_status()
    tab.open(view="history", stream="launch")
    tab.click("Forget…")
    page.get_by_label("And all the rest of its history").check()
    tab.click("Forget")
    expect(page.get_by_text("Nothing was recorded in this period.")).to_be_visible()


def test_a_stream_and_a_rule_are_renamed_in_their_forms(tab, daemon, still):
    daemon.add("cam-7", still("rocket"), paused=True)
    daemon.post("/rules", name="rule-7", kind="down", streams=["cam-7"], paused=True)
    for view, old, new in ("streams", "cam-7", "pad"), ("alerts", "rule-7", "pad is down"):
        page = tab.open(view=view)
        tab.click(f"Edit {old}")
        page.get_by_label("Name", exact=True).fill(new)
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name=f"Edit {new}")).to_be_visible()
    assert daemon.get("/rules/pad is down")["streams"] == ["pad"]


def test_the_query_box_says_how_it_reads_and_takes_a_past_question_to_history(tab, daemon, still):
    daemon.add("porch", still("cat"))
    tab.open()
    box, line = tab.page.get_by_role("searchbox"), tab.page.locator(".understood")
    box.fill("a stranger on the porch")
    expect(line).to_contain_text("cannot tell who somebody is")
    box.fill("was there a cat on the porch today?")
    expect(line).to_have_text('Understood as: a cat, on "porch", since 00:00')
    box.press("Enter")
    expect(tab.page.get_by_role("heading", name="History")).to_be_visible()
