import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from streamd.demo.slideshow import frames, with_noise, write_h264
from streamd.packets import ring
from streamd.packets.timeline import Timeline
from streamd.sampling.gate import CHANGED_BLOCKS, OLDEST_ENCODING, Gate
from streamd.sampling.glances import GLANCE_GAP, GlancePlanner
from streamd.sampling.look_planner import FIRST_SAVINGS, LookPlanner
from streamd.sampling.sampler import Sampler
from streamd.sources import recorded
from tests.support.videos import write_video


def sample(path, budget=0.7, alter=lambda packet: packet, closer=False):
    """The sampler, and each sampled frame of a file."""
    sampler, sightings = None, []
    for track, packet in recorded(path):
        sampler = sampler or Sampler(track, 224, budget)
        if closer:
            sampler.planner.look_closer()
        if (packet := alter(packet)) and (look := sampler.push(packet)):
            sightings.append(sampler.look(look))
    return sampler, [each for each in sightings if each]


def encoded(sightings):
    return [each.time for each in sightings if each.pictures]


def test_a_quiet_camera_costs_its_keyframes_and_one_encoding(tmp_path):
    sampler, sightings = sample(write_video(tmp_path / "a.mp4", [("cat", 10)], (960, 540)))
    assert [each.time for each in sightings] == [0, 2, 4, 6, 8]
    assert (encoded(sightings), sampler.decoder.decoded) == ([0], 5)


@pytest.mark.parametrize("options", [{}, {"bf": "2"}, {"intra-refresh": "1"}], ids=str)
def test_far_apart_keyframes_do_not_delay_a_look(tmp_path, options):
    scenes = [("bricks", 13), ("cat", 7)]
    path = write_video(tmp_path / "a.ts", scenes, keyframe_seconds=10, **options)
    _, sightings = sample(path, budget=0.5)
    assert max(np.diff([each.time for each in sightings])) < 2.7
    assert any(13 <= time <= 15.5 for time in encoded(sightings))


def passes(size, starts, seconds):
    """A thing a third of the picture wide crosses in 1 s, from each of these times."""
    (road,), (width, height) = frames([("bricks", 1)], size, 1), size
    for time in np.arange(0, seconds, 0.1):
        picture = road.copy()
        for start in starts:
            front = round(np.clip(time - start, 0, 1) * width * 4 / 3)
            picture[height // 2 : -height // 5, max(0, front - width // 3) : front] = 20, 20, 200
        yield picture


@pytest.mark.parametrize(("size", "is_noisy"), [((640, 360), True), ((1920, 1080), False)])
def test_a_thing_that_crosses_between_keyframes_is_seen_whole(tmp_path, size, is_noisy):
    starts, path = [4.3, 8.9], tmp_path / "a.mp4"
    pictures = passes(size, starts, 11)
    options = {"preset": "ultrafast"} | ({"b": "500k", "maxrate": "500k"} if is_noisy else {})
    write_h264(path, with_noise(pictures) if is_noisy else pictures, size, 10, options=options)
    sampler, sightings = sample(path)
    for start in starts:
        assert any(0.25 <= time - start <= 0.76 for time in encoded(sightings))
    assert is_noisy or sampler.decoder.decoded < 70


def test_glances_are_bounded_and_end_where_the_camera_moves(tmp_path):
    planner, count = GlancePlanner(1920 * 1080), 0
    for time in np.arange(0, 600, 1 / 30):
        planner.note(time, is_fixed=True, is_moving=True)
        is_keyframe = round(time * 30) % 60 == 0
        count += planner.wants(ring.Packet(None, time, time, 9_000, is_keyframe), is_keyframe)
    assert 100 < count < 0.3 * 600 / GLANCE_GAP
    scenes = [("grass", 8), ("bricks", 8), ("cat", 8)]
    sampler, _ = sample(write_video(tmp_path / "a.mp4", scenes, pan=True))
    assert not sampler.tracker.is_fixed


def test_a_cut_between_keyframes_is_looked_at(tmp_path):
    _, sightings = sample(write_video(tmp_path / "a.mp4", [("rocket", 2.7), ("cat", 3)]))
    assert encoded(sightings) == [0, pytest.approx(2.7)]


@pytest.mark.parametrize("keyframe_seconds", [0.1, 1, 2, 10])
def test_no_stream_exceeds_its_budget_however_often_it_is_hinted(tmp_path, keyframe_seconds):
    scenes = [("cat", 0.3), ("coffee", 0.4), ("grass", 0.4)] * 55
    path = write_video(tmp_path / "a.mp4", scenes, (96, 64), keyframe_seconds=keyframe_seconds)
    _, sightings = sample(path, closer=True)
    assert 0.4 * 60 < len(encoded(sightings)) <= 0.7 * 60 + FIRST_SAVINGS


def test_a_still_stream_saves_its_budget_for_the_next_visitor_up_to_a_limit():
    def spare_after(seconds):
        planner = LookPlanner(budget=0.7)
        return sum(planner.spare(seconds) for _ in range(100))

    assert [spare_after(each) for each in (0, 10, 3_600)] == [20, 27, 31]


def test_nothing_is_scored_before_the_first_keyframe(tmp_path):
    path = write_video(tmp_path / "a.mp4", [("cat", 8)], keyframe_seconds=4)
    _, sightings = sample(path, alter=lambda packet: packet if packet.time > 0.5 else None)
    assert [each.time for each in sightings] == [4, pytest.approx(6, abs=0.3)]


def test_a_damaged_keyframe_is_not_scored(tmp_path):
    def damage(packet):
        if packet.time != 2:
            return packet
        data = av.Packet(packet.size // 3)
        data.update(bytes(packet.data)[: data.size])
        data.pts = packet.data.pts
        return ring.Packet(data, packet.time, packet.decode_time, data.size, True)

    _, sightings = sample(write_video(tmp_path / "a.ts", [("cat", 6)]), alter=damage)
    assert [each.time for each in sightings] == [0, 4]


def test_a_rotated_video_is_scored_upright(tmp_path):
    (upright,) = frames([("astronaut", 0.1)], (240, 320), 10)
    write_h264(tmp_path / "a.mp4", [np.rot90(upright, -1).copy()] * 3, (320, 240), 10)
    with av.open(tmp_path / "a.mp4") as source, av.open(tmp_path / "b.mp4", "w") as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        stream.set_display_rotation(90)
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    sampler, _ = sample(tmp_path / "b.mp4")
    assert sampler.shown_size == (240, 320)
    assert np.abs(sampler.last_picture().pixels(240, 320, "bgr24") - upright.astype(int)).mean() < 8


def test_the_ring_is_bounded_and_starts_at_a_keyframe(tmp_path):
    sampler, _ = sample(write_video(tmp_path / "a.mp4", [("cat", 60)], (96, 64)))
    packets, _ = sampler.ring.since(None)
    assert (packets[0].keyframe, packets[0].time) == (True, 58)
    assert len(sampler.ring._groups) <= ring.RING_SECONDS / 2 + 1


def test_the_gate_passes_a_small_figure_and_age_but_not_noise_or_a_clock():
    (scene,) = frames([("bricks", 0.1)], (224, 224), 10)
    noise = np.random.default_rng(0).normal(0, 5, scene.shape)
    figure, clock = scene.copy(), scene.copy()
    figure[100:124, 100:107] = 20
    clock[4:12, 200:206] = 255
    gate = Gate()
    gate.remember(scene, 0)
    assert gate.changed_blocks(np.clip(scene + noise, 0, 255).astype(np.uint8)) < CHANGED_BLOCKS
    assert gate.changed_blocks(clock) < CHANGED_BLOCKS
    assert gate.changed_blocks(figure) >= CHANGED_BLOCKS
    assert (gate.has_aged(2), gate.has_aged(OLDEST_ENCODING)) == (False, True)


@given(st.lists(st.none() | st.floats(-1e6, 1e6) | st.floats(0, 3), max_size=50))
def test_the_timeline_only_runs_forward_whatever_the_timestamps_do(stamps):
    timeline = Timeline(longest_step=10)
    steps = np.diff([timeline.place(stamp, stamp, 0.04)[0] for stamp in stamps])
    assert ((steps >= 0) & (steps <= 10 + 1e-6)).all()


def test_the_timeline_carries_on_through_a_wrap():
    timeline = Timeline(longest_step=10)
    times = [timeline.place(stamp, stamp, 0.5)[1] for stamp in (95442, 95443, 0, 1, None)]
    assert times == [0, 1, 1.5, 2.5, 3]
