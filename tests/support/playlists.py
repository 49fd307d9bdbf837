"""HLS on loopback, where the test says when each segment is published."""

import av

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
