from playwright.sync_api import expect

from tests.support.receivers import Hook


def test_a_rule_gets_a_receiver_whose_failure_is_shown_and_sent_again(tab, daemon, still):
    daemon.add("porch", still("cat"))
    with Hook(410) as old, Hook() as hook:
        page = tab.open(view="alerts")
        tab.click("Add rule")
        page.get_by_label("Alert me of").fill("a cat")
        tab.click("Add receiver")
        form = page.get_by_role("dialog", name="Add a receiver")
        form.get_by_label("Name").fill("<b>pager")
        form.get_by_label("URL").fill("mqtt://hub/a+b")
        tab.click("Save receiver")
        tab.expect_refusal("URL: the URL's path starts each topic")
        form.get_by_label("URL").fill(f"{old.url}?key=hunter2")
        tab.click("Save receiver")
        expect(page.get_by_role("checkbox", name="<b>pager")).to_be_checked()
        tab.click("Save rule")

        page.get_by_role("link", name="Receivers 1 failing").click()
        expect(page.get_by_text("a cat on porch, firing")).to_be_visible()
        assert "hunter2" not in page.content()
        tab.click("Edit <b>pager")
        expect(page.get_by_label("URL", exact=True)).to_have_value(f"{old.url}?key=***")
        page.get_by_label("URL", exact=True).fill(f"{hook.url}?key=***")
        tab.click("Save receiver")
        expect(page.get_by_role("dialog")).to_have_count(0)
        tab.click("Resend")
        assert hook.wait_for(1)[0].path == "/hook?key=hunter2"
        hook.answer = 503
        tab.click("Test <b>pager")
        expect(page.get_by_text("Failing", exact=True)).to_be_visible()
        hook.answer = 200
        tab.click("Test <b>pager")
        expect(page.get_by_text("The trial reached <b>pager")).to_be_visible()
        expect(page.get_by_text("Failing", exact=True)).to_be_hidden()

        daemon.clear()
        hook.wait_for(3)
        tab.click("Remove <b>pager")
        tab.click("Remove")
        expect(page.get_by_text("No receivers yet")).to_be_visible()
