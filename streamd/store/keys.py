"""Every key and channel. docs/architecture.md says what each holds."""

FORMAT_VERSION = 1

_PREFIX = "streamd:"

FORMAT = f"{_PREFIX}format"
PIPELINE = f"{_PREFIX}pipeline"

STREAMS = f"{_PREFIX}streams"
RULES = f"{_PREFIX}rules"
CONCEPTS = f"{_PREFIX}concepts"
REVISION = f"{_PREFIX}revision"

STATUS = f"{_PREFIX}status"
EVENTS = f"{_PREFIX}events"
WORKERS = f"{_PREFIX}workers"
SCHEDULER_LEASE = f"{_PREFIX}scheduler"
LAST_SCHEDULER = f"{_PREFIX}scheduler:last"

ALERTS = f"{_PREFIX}alerts"
ALERT_ORDER = f"{_PREFIX}alerts:order"
OPEN_ALERTS = f"{_PREFIX}alerts:open"
ALERT_EVENTS = f"{_PREFIX}alerts:events"

WAKE_CHANNEL = f"{_PREFIX}wake"

MOST_EVENTS = 20_000
"""About 20 s of samples from 1,000 busy streams. A scheduler that falls further behind reloads."""

MOST_ALERTS = 100_000

LEASE_MILLISECONDS = 6_000


def lease(stream: str) -> str:
    return f"{_PREFIX}lease:{stream}"


def recent(stream: str) -> str:
    return f"{_PREFIX}recent:{stream}"


def memory(stream: str) -> str:
    return f"{_PREFIX}memory:{stream}"


def worker(name: str) -> str:
    return f"{_PREFIX}worker:{name}"


def inbox(name: str) -> str:
    """The channel on which a worker or server is spoken to."""
    return f"{_PREFIX}inbox:{name}"
