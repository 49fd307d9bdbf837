"""Two servers that keep their evidence and history under one prefix of a real S3 server."""

from contextlib import ExitStack

from tests.support.daemon import Daemon
from tests.support.fleet import Worker, firing, start_together
from tests.support.redis import watched_pair
from tests.support.s3 import PREFIX, Minio
from tests.support.waiting import wait_for


def test_a_server_takes_over_the_bucket_and_serves_what_the_other_wrote(soak_only, tmp_path, cat):
    def is_kept(server, streams):
        alerts = server.get("/alerts")["alerts"]
        paths = [f"/alerts/{each['id']}/{file}" for each in alerts for file in ("picture", "clip")]
        found = {each["stream"] for each in server.get("/history", q="a cat")["results"]}
        return found == streams and all(server.api.get(path).is_success for path in paths)

    with ExitStack() as stack:
        *_, url = stack.enter_context(watched_pair(tmp_path))
        variables = stack.enter_context(Minio(tmp_path)).variables() | {
            "STREAMD_REDIS": url,
            "STREAMD_MEDIA_DIRS": tmp_path,
            "STREAMD_EVIDENCE": f"{PREFIX}/evidence",
            "STREAMD_HISTORY_URL": f"{PREFIX}/history",
        }
        stack.enter_context(Worker(tmp_path / "worker", url))
        for name in "ab":
            (tmp_path / name).mkdir()
        servers = [Daemon(tmp_path / name, "--workers", "0", **variables) for name in "ab"]
        start_together(stack, servers)
        servers[0].post("/rules", name="cats", query="a cat")
        streams = set()
        for staying, leaving in (servers, servers[::-1]):  # So each must write once.
            leaving.stop()
            streams.add(staying.add(f"cat-{len(streams)}", cat)["name"])
            firing(staying, len(streams))
            wait_for(lambda: is_kept(staying, streams), 120)  # noqa: B023
            leaving.start()
            wait_for(lambda: is_kept(leaving, streams), 120)  # noqa: B023
    assert not any("Traceback" in each.log or "cannot be used" in each.log for each in servers)
