"""Delivery against a real Redis, with no model and no streams: the tests write the alerts."""

from datetime import UTC, datetime

import pytest
from anyio.from_thread import start_blocking_portal

from streamd.delivery.dispatcher import Dispatcher
from streamd.delivery.sender import DeliveryContext
from streamd.delivery.trials import try_out
from streamd.evidence.links import Links
from streamd.records.alerts import Alert, new_id
from streamd.records.receivers import Receiver
from streamd.records.rules import Rule
from streamd.records.streams import Stream
from streamd.registry.home import HomeSwitch
from streamd.settings import Settings
from streamd.store import keys
from streamd.store.alert_log import AlertLog
from streamd.store.alert_notes import AlertNotes
from streamd.store.catalog import Catalog
from streamd.store.connection import connect, connect_async
from streamd.store.outbox import Outbox
from streamd.store.receivers import Directory
from tests.support.catalog import put, remove
from tests.support.receivers import Hook
from tests.support.redis import private_redis
from tests.support.waiting import wait_for


class Office:
    def __init__(self, url, portal):
        self.call, self._portal = portal.call, portal
        self.redis, self.client = connect(url), connect_async(url)
        self.redis.flushall()
        self.pictures, self.live = {}, set()
        self.log, self.catalog = AlertLog(self.client, "server"), Catalog(self.client)
        self.directory, self.outbox = Directory(self.client), Outbox(self.client)
        links = Links(AlertNotes(self.client), Settings())
        self.context = DeliveryContext(
            self.catalog,
            self.directory,
            self.outbox,
            links,
            self._picture,
            self.live,
            lambda *_: None,
            HomeSwitch(self.catalog).change,
        )
        self.call(links.load)
        self.call(self.log.lead)

    def start(self):
        self._stopped = False
        self._running = self._portal.start_task_soon(self._dispatch)

    def stop(self):
        if self._running.done() and not self._running.cancelled():
            self._running.result()
        self._running.cancel()
        wait_for(lambda: self._stopped)

    def close(self):
        self.stop()
        self.call(self.client.aclose)

    def receiver(self, name, **fields):
        self.call(put, self.catalog, "receivers", Receiver(name=name, **fields))

    def rule(self, *notify, name="cats", **fields):
        rule = Rule(**{"query": "a cat"} | fields, name=name, notify=list(notify))
        self.call(put, self.catalog, "rules", rule)
        return rule

    def stream(self, name, **fields):
        self.live.add(name)
        self.call(put, self.catalog, "streams", Stream(name=name, url="/a.mp4", **fields))

    def remove(self, table, name):
        self.call(remove, self.catalog, table, name)

    def fire(self, *streams, rule="cats", **fields):
        known = {"rule": rule, "query": "a cat", "state": "firing", "score": 0.9} | fields
        now = datetime.now(UTC)
        return self.write(*(Alert(id=new_id(), stream=s, started_at=now, **known) for s in streams))

    def resolve(self, *alerts):
        ended = {"state": "resolved", "ended_at": datetime.now(UTC)}
        return self.write(*(alert.model_copy(update=ended) for alert in alerts))

    def write(self, *alerts):
        assert self.call(self.log.write, list(alerts))
        return alerts

    def try_out(self, rule, stream):
        return self.call(try_out, self.context, rule, stream)

    def failed(self):
        return self.call(self.outbox.failed, self.call(self.outbox.failed_ids))

    def error_of(self, name):
        return wait_for(lambda: getattr(self.call(self.outbox.health).get(name), "error", None))

    def settle(self):
        wait_for(lambda: not self.redis.xlen(keys.DELIVERIES), what="the outbox to empty")

    async def _picture(self, alert_id):
        return self.pictures.get(alert_id)

    async def _dispatch(self):
        try:
            await Dispatcher(self.log, self.context).run()
        finally:
            self._stopped = True


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory):
    with private_redis(tmp_path_factory.mktemp("delivery")) as url:
        yield url


@pytest.fixture
def office(redis_url):
    with start_blocking_portal() as portal:
        office = Office(redis_url, portal)
        office.start()
        yield office
        office.close()


@pytest.fixture
def hook():
    with Hook() as hook:
        yield hook
