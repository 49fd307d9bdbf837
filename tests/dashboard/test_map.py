from playwright.sync_api import expect

from tests.support.lessons import tidied

MEAN_COLOUR = """(canvas) => {
  const context = new OffscreenCanvas(1, 1).getContext("2d");
  context.imageSmoothingQuality = "high";
  context.drawImage(canvas, 0, 0, 1, 1);
  return [...context.getImageData(0, 0, 1, 1).data];
}"""


def test_the_map_names_clusters_lights_matches_and_opens_a_moment(tab, daemon, porch_and_pad):
    page = tab.open(view="map")
    expect(page.locator(".place")).to_have_count(2)
    expect(page.locator(".clusters button", has_text="cat")).to_have_count(1)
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


def test_a_new_stream_is_drawn_and_a_tile_shows_the_present_picture(tab, daemon, still):
    def is_ginger(canvas):
        red, _, blue, _ = canvas.evaluate(MEAN_COLOUR)
        return red > blue + 20

    daemon.add("yard", still("bricks"))
    daemon.wait_until("yard")
    page = tab.open(view="map")
    page.locator(".place", has_text="yard").click()
    tab.click("Close")
    daemon.add("pad", still("rocket"))
    tab.ask("a rocket OR a cat")
    expect(page.locator(".place.lit")).to_have_text("pad")

    daemon.api.patch("/streams/yard", json={"url": str(still("cat"))}).raise_for_status()
    tile = page.locator(".place.lit", has_text="yard")
    tab.until(lambda: is_ginger(tile.locator("canvas:not([width='0'])")))
    tile.click()
    assert is_ginger(page.locator("dialog canvas:not([width='0'])"))
