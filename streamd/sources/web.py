"""An HTTP address: a playlist, a snapshot, a video, or a page that leads to one."""

import io
import time
from collections.abc import Generator
from contextlib import closing

import httpx

from streamd.packets.demuxer import SourceError
from streamd.packets.ring import Packet, Track
from streamd.sources import hls, pages
from streamd.sources.containers import NOT_VIDEO
from streamd.sources.fetcher import FETCHED, Download, Fetcher, StatusError
from streamd.sources.player import Packets, Player

SNAPSHOT_INTERVAL = 1.0
LARGEST_SNAPSHOT = 32 * 2**20

_SHORTEST_PLAY = 1.0  # A source that ends sooner is not asked again without a pause.
_PICTURE_MARKS = (b"\xff\xd8\xff", b"\x89PNG")


class _PageError(SourceError):
    """The address gives a page for people."""


def packets(player: Player) -> Packets:
    with closing(Fetcher(player.source, player.watchdog)) as fetcher:
        try:
            return (yield from _looped(player, fetcher, fetcher.home))
        except SourceError as error:
            # Many sites forbid all but browsers, which streamlink knows how to pass for.
            is_forbidden = isinstance(error, StatusError) and error.status == 403
            if player.seconds or not (is_forbidden or isinstance(error, _PageError)):
                raise
            reason = str(error) if is_forbidden else pages.not_a_page()
        yield from _behind_page(player, fetcher)
    raise SourceError(reason)


def _behind_page(player: Player, fetcher: Fetcher) -> Packets:
    """Ends at once if streamlink does not know the page, else only with a SourceError."""
    while player.bookmark.may_be_page:
        if not (found := pages.resolve(player)):
            player.bookmark.may_be_page = False
            return
        fetcher.client.headers.update(found.headers)
        for cookie in found.cookies:
            fetcher.client.cookies.set(*cookie)
        player.watchdog.forgive()
        before = player.seconds
        try:
            yield from _looped(player, fetcher, found.url)
        except StatusError:  # The address has expired.
            if player.seconds - before < _SHORTEST_PLAY:
                raise
        else:
            raise SourceError("the broadcast has ended")


def _looped(player: Player, fetcher: Fetcher, url: httpx.URL | str) -> Packets:
    while True:
        asked_at = time.monotonic()
        with closing(Download(fetcher, url)) as download:
            if _is_snapshot(download):
                picture = io.BytesIO(download.whole(LARGEST_SNAPSHOT, "the picture"))
                yield from player.play(picture, FETCHED, evenly=True)
                player.watchdog.wait(asked_at + SNAPSHOT_INTERVAL - time.monotonic())
                continue
            is_recording = yield from _video(player, fetcher, download)
        if not is_recording:
            return
        player.hold(asked_at + _SHORTEST_PLAY - time.monotonic())


def _video(
    player: Player, fetcher: Fetcher, download: Download
) -> Generator[tuple[Track, Packet], None, bool]:
    """Returns whether it was a recording."""
    if hls.is_playlist(download.head):
        follower = hls.Follower(player, fetcher, str(download.url), download.whole(*hls.PLAYLIST))
        yield from follower.packets()
        return follower.is_recording
    text = download.head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if text.startswith(b"<") or ("html" in download.type and not text):
        raise _PageError(NOT_VIDEO)
    yield from player.play(download, FETCHED, paced=download.seekable() or None, evenly=True)
    return download.seekable()


def _is_snapshot(download: Download) -> bool:
    """Raw MJPEG starts like one picture, and cameras often give no type or a wrong one."""
    if not download.head.startswith(_PICTURE_MARKS):
        return False
    is_video = "video" in download.type or "mjp" in download.type + download.url.path.lower()
    return download.type.startswith("image/") or not (is_video or download.length is None)
