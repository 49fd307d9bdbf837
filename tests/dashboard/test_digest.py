import json

from playwright.sync_api import expect

from tests.support.receivers import Hook
from tests.support.waiting import wait_for


def test_what_happened_is_asked_seen_saved_and_sent(tab, daemon, still, tmp_path):
    def pictured():
        entries = daemon.get("/digest", stream="patio")["entries"]
        return {each["what"] for each in entries if each["picture"]} >= {"an animal", "<b>cats"}

    daemon.add("patio", still("cat"))
    daemon.post("/rules", name="<b>cats", query="a cat")
    wait_for(pictured)

    page = tab.open()
    tab.ask("what happened on the patio in the last hour")
    expect(page.get_by_role("heading", name="What happened")).to_be_visible()
    expect(page.get_by_label("Stream", exact=True)).to_have_value("patio")
    page.get_by_role("button", name="patio: <b>cats").click()
    expect(page.locator("dialog img").first).to_be_visible()
    tab.click("Close")
    tab.click("Save report")
    with page.expect_download() as saving:
        tab.click("Save")
    saving.value.save_as(saved := tmp_path / saving.value.suggested_filename)
    assert "data:image/jpeg" in saved.read_text()

    with Hook() as hook:
        daemon.post("/receivers", name="daily", webhook=hook.url, digest_at="8:00")
        tab.click("Send")
        page.get_by_label("Receiver").select_option("daily")
        page.get_by_role("dialog").get_by_role("button", name="Send").click()
        assert list(tab.until(lambda: hook.calls)[0].json["streams"]) == ["patio"]
        daemon.api.delete("/receivers/daily")

    tab.click("Choose dates")
    page.get_by_label("From", exact=True).fill("2020-01-01T08:00")
    page.get_by_label("Up to").fill("2020-01-02T08:00")
    tab.click("Show")
    expect(page.get_by_role("heading", name="Nothing to report")).to_be_visible()

    asked = json.loads(daemon.cli("search", "what happened on the patio", "--json").stdout)
    assert asked["counts"]["alert"] == 1
    assert "an animal" in daemon.cli("digest", "--stream", "patio").stdout
    saving = "report", str(table := tmp_path / "cats.csv"), "--rule", "<b>cats"
    assert [daemon.cli(*saving).returncode for _ in range(2)] == [0, 1], "it replaces no file"
    assert "alert,patio,<b>cats" in table.read_text()
    assert "did you mean 'since'" in daemon.api.get("/report?sinse=1h").text
