from playwright.sync_api import expect

from tests.support.lessons import tidied


def test_the_map_names_clusters_lights_matches_and_opens_a_moment(tab, daemon, porch_and_pad):
    daemon.get("/map", fresh=True)
    page = tab.open(view="map")
    expect(page.locator(".place")).to_have_count(2)
    expect(page.locator(".legend button", has_text="cat")).to_have_count(1)
    tab.ask("a rocket")
    expect(page.locator(".place.lit")).to_have_text("pad")
    page.locator(".place.lit").click()
    page.get_by_role("link", name="Map its scenes").click()
    expect(page.get_by_role("status").filter(has_text="scene")).to_contain_text("a rocket")
    page.locator(".place.lit").first.click()
    expect(page.get_by_role("link", name="Around this moment")).to_be_visible()
    with tidied(daemon):
        assert "rocket" in daemon.cli("map", "pad").stdout
        tab.click("More like this")
        expect(page.get_by_role("status").filter(has_text="scene")).to_contain_text("like:")
        expect(page.locator(".place.lit").first).to_be_visible()
