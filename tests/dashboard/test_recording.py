"""Watching, hearing and saving recorded video."""

from playwright.sync_api import expect

from tests.recording.filming import played, write_counter
from tests.support.waiting import wait_for

SHOWN = ".recorded video:not([hidden])"


def is_heard(video):
    return video.evaluate("(video) => !video.muted && video.webkitAudioDecodedByteCount > 0")


def test_recorded_video_is_played_scrubbed_heard_and_saved(tab, daemon, still):
    def seconds_kept(stream):
        usage = daemon.api.get(f"/streams/{stream}/recording")
        return len(played(usage.content)) / 10 if usage.is_success else 0

    path = write_counter(daemon.folder / "beeping.mov", 60, sound="pcm_mulaw")
    daemon.add("beeper", path, record="all", audio=True)
    daemon.add("filmed-cat", still("cat"), record="all")
    daemon.post("/rules", name="filmed", query="a cat", streams=["filmed-cat"])
    page = tab.open(pin="beeper")
    tab.expect_motion()
    tab.click("Unmute")
    tab.until(lambda: is_heard(page.locator("video")))

    wait_for(lambda: seconds_kept("beeper") > 11)
    tab.click("Step back")
    screen, bar = page.locator(".stage.recorded"), page.get_by_label("Time", exact=True)
    expect(screen).to_have_attribute("data-player", "playing")
    tab.until(lambda: is_heard(page.locator(SHOWN)))
    assert not is_heard(page.locator(".zap video"))
    first = page.locator(SHOWN).get_attribute("src")
    page.get_by_label("Speed").select_option("16")
    expect(page.locator(SHOWN)).not_to_have_attribute("src", first)
    expect(page.locator(SHOWN)).to_have_js_property("playbackRate", 16)

    kept, box = page.locator(".bar .kept").first.bounding_box(), bar.bounding_box()
    page.mouse.move(kept["x"] + kept["width"] / 2, kept["y"] + 5)
    expect(page.locator(".preview canvas")).to_have_js_property("width", 96)
    page.mouse.click(box["x"] + 20, box["y"] + 5)
    expect(screen).to_contain_text("No video of this moment is kept")
    tab.click("Pause")
    tab.click("10 seconds on")
    expect(screen).to_have_attribute("data-player", "playing")
    tab.click("Save…")
    expect(page.get_by_text("of video, with")).to_contain_text("gap")
    with page.expect_download() as saving:
        tab.click("Save")
    assert list(played(saving.value.path().read_bytes()).values())[:100] == list(range(100))
    tab.click("Back to live")
    tab.until(lambda: is_heard(page.locator("video")))

    tab.open(view="history", q="a cat", stream="filmed-cat")
    page.locator(".results .tile").first.click()
    tab.until(lambda: page.locator(SHOWN).evaluate("(video) => video.currentTime > 0.3"))
    expect(page.locator(".scrubber .bar .hit")).to_have_count(1)
    tab.click("Next match")
    expect(page.get_by_text("There is no later match")).to_be_visible()
    page.keyboard.press("Escape")
    tab.click("Play as a reel")
    expect(page.get_by_text("1 of 1: filmed-cat")).to_be_visible()
    expect(screen).to_have_attribute("data-player", "playing")

    tab.open(view="alerts")
    tab.click("Show the picture and clip of filmed on filmed-cat")
    tab.click("Open the recording")
    expect(screen).to_have_attribute("data-player", "playing")
    tab.click("Alert: filmed")
    expect(page.locator(".evidence")).to_have_count(2)
