from contextlib import closing

import httpx
import pytest
from playwright.sync_api import expect

from tests.dashboard.browser import Tab


def test_an_admin_makes_a_token_whose_holder_signs_in_and_out_and_revokes_it(tab, daemon):
    page = tab.open()
    tab.click("Access")
    page.get_by_label("Name").fill("night shift")
    page.get_by_label("Role").select_option("rules")
    page.get_by_role("button", name="Add token").dblclick(delay=100)
    secret = page.get_by_label("Token for night shift").input_value()
    expect(page.get_by_role("alert")).to_be_empty()
    tab.click("Sign out")

    page.get_by_label("Or paste the token").fill(secret)
    tab.click("Sign in")
    tab.expect_showing("No streams yet")
    tab.click("Access")
    expect(page.get_by_role("dialog")).to_contain_text("night shift, with the role rules")
    expect(page.get_by_role("button", name="Add token")).to_have_count(0)

    tab.open()
    tab.click("Access")
    tab.click("Revoke night shift")
    tab.click("Remove")
    tab.until(lambda: daemon.get("/tokens")["tokens"] == [])


@pytest.mark.usefixtures("porch_and_pad")
def test_signing_out_ends_the_cookie_and_the_other_tabs_but_no_other_browser(tab, browser, daemon):
    tab.open()
    with closing(browser.new_context()) as context:
        playing, leaving = Tab(context, daemon), Tab(context, daemon)
        playing.open(pin="porch")
        playing.expect_motion()
        playing.click("Keyboard shortcuts")
        leaving.open(view="alerts")
        cookies = {each["name"]: each["value"] for each in context.cookies()}
        leaving.click("Access")
        leaving.click("Sign out")

        playing.expect_showing("Sign in to streamd")
        expect(playing.page.get_by_role("dialog")).to_have_count(0)
        playing.until(lambda: all(socket.is_closed() for socket in playing.sockets))
    with httpx.Client(cookies=cookies, headers={"Origin": daemon.url}) as copy:
        assert copy.get(f"{daemon.url}/api/v1/streams").status_code == 401
    tab.page.reload()
    tab.expect_showing("Type what you want to see")
