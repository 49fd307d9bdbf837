import asyncio
import time
from unittest.mock import AsyncMock

import pytest

from streamd.errors import ForbiddenError
from streamd.evidence.links import Links
from streamd.evidence.retention import Retention
from streamd.local.private_redis import PrivateRedis
from streamd.settings import Settings
from streamd.store.alert_notes import AlertNotes
from streamd.store.connection import connect_async
from streamd.store.evidence import Evidence


@pytest.fixture(scope="module")
def with_notes(tmp_path_factory):
    async def run(step):
        async with connect_async(redis.url) as client:
            await client.flushall()
            return await step(AlertNotes(client))

    redis = PrivateRedis(tmp_path_factory.mktemp("redis"))
    redis.start()
    yield lambda step: asyncio.run(run(step))
    redis.stop()


@pytest.mark.parametrize("url", ["{}", "memory://{}"])
@pytest.mark.parametrize(
    ("limits", "days_kept"),
    [
        ({}, [50, 20, 10, 1]),
        ({"evidence_days": 5}, [50, 1]),
        ({"evidence_gb": 4500e-9}, [50, 10, 1]),
        ({"evidence_gb": 1e-9}, [50]),
    ],
)
def test_the_oldest_go_first_but_stars_examples_and_other_files_stay(
    with_notes, tmp_path, url, limits, days_kept
):
    store = Evidence(url.format(tmp_path))
    ids = {
        days: f"{int((time.time() - days * 86_400) * 1e6):014x}abcdef"
        for days in (50, 40, 20, 10, 1)
    }
    store.write("examples/3fa85f6457.jpg", bytes(1000))
    store.write("holidays/2024/film.mp4", bytes(10_000))
    store.write("alerts/2024/notes.txt", b"")

    async def sweep(notes):
        for alert_id in ids.values():
            store.write(f"alerts/{alert_id}/picture.jpg", bytes(100))
            store.write(f"alerts/{alert_id}/clip.mp4", bytes(900))
            await notes.set_files(alert_id, ["picture", "clip"])
        await notes.star(ids[50], True)
        await Retention(store, notes, AsyncMock(return_value={}), Settings(**limits)).sweep()
        return await notes.of(list(ids.values()))

    assert [
        days for days, each in zip(ids, with_notes(sweep), strict=True) if each.files
    ] == days_kept
    everything = Evidence(url.format(tmp_path), own={"": ""}).sizes()
    left = sorted({path.rpartition("/")[0] for path in everything})
    kept = [f"alerts/{ids[days]}" for days in days_kept]
    assert left == [*kept, "alerts/2024", "examples", "holidays/2024"]


def test_a_link_works_on_every_server_until_it_expires(with_notes, monkeypatch):
    async def two_servers(notes):
        servers = [Links(notes, Settings(public_url="https://example.org/eyes/")) for _ in "ab"]
        await asyncio.gather(*(each.load() for each in servers))
        return servers

    first, second = with_notes(two_servers)
    link = first.to("abc", "clip")
    assert link.startswith("https://example.org/eyes/evidence/abc/")
    expires, signature, _ = link.split("/")[-3:]
    second.check("abc", "clip", int(expires), signature)
    for other in [("abd", "clip", 0), ("abc", "picture", 0), ("abc", "clip", 1)]:
        with pytest.raises(ForbiddenError, match="not valid"):
            second.check(*other[:2], int(expires) + other[2], signature)
    monkeypatch.setattr(time, "time", lambda: int(expires) + 1)
    with pytest.raises(ForbiddenError, match="expired"):
        second.check("abc", "clip", int(expires), signature)
