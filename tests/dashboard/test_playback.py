"""What the browser makes of different kinds of video."""

import av
import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from streamd.demo.slideshow import frames
from tests.support.videos import write_video
from tests.support.web import web_server


def watch(tab, daemon, source):
    daemon.add("camera", source)
    daemon.wait_until("camera")
    return tab.open(pin="camera")


def expect_picture(page, selector, wanted):
    """The element shows these pixels, the same way up and in the same proportions."""
    shown = page.locator(selector).evaluate("""source => {
        const context = new OffscreenCanvas(8, 8).getContext("2d");
        context.imageSmoothingQuality = "high";
        context.drawImage(source, 0, 0, 8, 8);
        return {
            aspect: (source.videoWidth || source.width) / (source.videoHeight || source.height),
            pixels: [...context.getImageData(0, 0, 8, 8).data],
        };
    }""")
    green = np.reshape(shown["pixels"], (8, 8, 4))[..., 1]
    small = cv2.resize(wanted, (8, 8), interpolation=cv2.INTER_AREA)[..., 1]
    assert shown["aspect"] == pytest.approx(wanted.shape[1] / wanted.shape[0], rel=0.02)
    assert np.corrcoef(green.ravel(), small.ravel())[0, 1] > 0.9


def picture_of(photo, pan=False):
    return next(frames([(photo, 1)], (320, 240), 1, pan))


@pytest.fixture(scope="module")
def sideways(shared_daemon):
    """With B-frames, and marked to be turned a quarter, as a phone records it."""
    plain = write_video(shared_daemon.folder / "b-frames.mp4", [("astronaut", 2)], bf="3")
    path = shared_daemon.folder / "sideways.mp4"
    with av.open(plain) as source, av.open(path, "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in source.demux():
            if packet.size:
                packet.stream = stream
                output.mux(packet)
    return path


def test_turned_video_with_b_frames_plays_upright(tab, daemon, sideways):
    page = watch(tab, daemon, sideways)
    tab.expect_motion(seconds=2.5)  # Past the point at which the file loops.
    expect_picture(page, "video", np.rot90(picture_of("astronaut")))
    assert page.locator("video").evaluate("video => video.buffered.length") == 1


def test_a_browser_without_the_codec_gets_pictures(tab, daemon, sideways):
    tab.page.add_init_script("MediaSource.isTypeSupported = () => false")
    page = watch(tab, daemon, sideways)
    expect(page.get_by_text("Live, as pictures")).to_be_visible()
    expect_picture(page, ".player canvas", np.rot90(picture_of("astronaut")))


def test_a_codec_that_no_browser_plays_comes_as_pictures(tab, daemon, tmp_path):
    with web_server(tmp_path) as web:
        page = watch(tab, daemon, f"{web}/mjpeg")
        expect(page.get_by_text("Live, as pictures")).to_be_visible()
        expect_picture(page, ".player canvas", picture_of("coffee", pan=True))


_SIMULATION = """async ({burst, isBursty, backlog}) => {
    const {Pace} = await import("./static/video/pace.js");
    let [clock, edge, stalls] = [0, backlog, 0];
    performance.now = () => clock * 1000;
    const video = {currentTime: 0, playbackRate: 1};
    video.buffered = {length: 1, start: () => 0, end: () => edge};
    const pace = new Pace(video, isBursty);
    for (let tick = 0; tick < 1200; clock = ++tick / 10) {
        edge = backlog + burst * Math.floor(clock / burst + 1e-6);
        pace.adjust();
        const reached = video.currentTime + video.playbackRate / 10;
        stalls += reached > edge + 1e-6;
        video.currentTime = Math.min(reached, edge);
    }
    return {stalls, delay: backlog + clock - video.currentTime};
}"""


@pytest.mark.parametrize(
    ("burst", "is_bursty", "backlog"), [(0.1, False, 2), (0.1, True, 4), (2, True, 2), (6, True, 6)]
)
def test_playback_keeps_near_the_edge_without_stalling(tab, burst, is_bursty, backlog):
    source = {"burst": burst, "isBursty": is_bursty, "backlog": backlog}
    outcome = tab.open().evaluate(_SIMULATION, source)
    assert outcome["stalls"] == 0
    assert outcome["delay"] < burst + 0.7
