"""HLS on loopback, where the test says when each segment is published."""

import io

import av
import numpy as np

from streamd.demo.slideshow import frames
from tests.support.web import redirect


def cut(video, seconds, form="mpegts", **options):
    """A video's segments, as files beside it, with the playlist `index.m3u8`."""
    path = video.with_name("index.m3u8")
    options |= {"hls_time": str(seconds), "hls_list_size": "0", "hls_segment_type": form}
    with av.open(video) as source, av.open(str(path), "w", options=options) as output:
        stream = output.add_stream_from_template(source.streams.video[0])
        for packet in filter(lambda each: each.size, source.demux()):
            packet.stream = stream
            output.mux(packet)
    return [line for line in path.read_text().splitlines() if not line.startswith("#")]


def transport_stream(photo, tracks="v", codec="libx264", **options):
    """Two seconds of MPEG-TS, with its video and audio tracks in that order."""
    with av.open(written := io.BytesIO(), "w", "mpegts", options=options) as output:
        streams = {
            kind: output.add_stream(
                codec, 10, {"bf": "0", "g": "99", "qmax": "4"}, width=96, height=64
            )
            if kind == "v"
            else output.add_stream("aac", 8000, layout="mono")
            for kind in tracks
        }
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 16000), np.float32), "fltp", "mono")
        sound.sample_rate = 8000
        shown = [
            av.VideoFrame.from_ndarray(each, "bgr24")
            for each in frames([(photo, 2)], (96, 64), 10, pan=False)
        ]
        for kind, stream in streams.items():
            for frame in [*(shown if kind == "v" else [sound]), None]:
                output.mux(stream.encode(frame))
    return written.getvalue()


def master(heights):
    """A route that lists renditions, by their paths."""
    lines = ["#EXTM3U"]
    for path, height in heights.items():
        lines += [f"#EXT-X-STREAM-INF:BANDWIDTH=1,RESOLUTION={2 * height}x{height}", path]
    return lambda request: request.answer("\n".join(lines).encode())


class LivePlaylist:
    """A route that lists the latest three of the segments published so far."""

    def __init__(self, seconds, *segments):
        self.seconds, self.segments = seconds, list(segments)
        self.has_ended = False
        self.requests = 0

    def __call__(self, request):
        first = max(0, len(self.segments) - 3)
        lines = [f"#EXTM3U\n#EXT-X-TARGETDURATION:{self.seconds}\n#EXT-X-MEDIA-SEQUENCE:{first}"]
        for segment in self.segments[first:]:
            *tags, name = segment.splitlines()
            lines += [*tags, f"#EXTINF:{self.seconds},", name]
        request.answer("\n".join(lines + ["#EXT-X-ENDLIST"] * self.has_ended).encode())
        self.requests += 1


def ways_to(target, site, routes):
    """URLs of the site that each lead to the target in another way."""
    routes["/redirect"] = redirect(target)
    routes["/segment.m3u8"] = LivePlaylist(2, target)
    routes["/header.m3u8"] = LivePlaylist(2, f'#EXT-X-MAP:URI="{target}"\na.ts')
    routes["/key.m3u8"] = LivePlaylist(2, f'#EXT-X-KEY:METHOD=AES-128,URI="{target}"\na.ts')
    variants = f"#EXTM3U\n#EXT-X-STREAM-INF:BANDWIDTH=1\n{target}\n".encode()
    routes["/variant.m3u8"] = lambda request: request.answer(variants)
    return [site + path for path in routes]
