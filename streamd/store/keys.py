"""Every key and channel. docs/architecture.md says what each holds."""

FORMAT_VERSION = 3

PREFIX = "streamd:"

FORMAT = f"{PREFIX}format"
PIPELINE = f"{PREFIX}pipeline"

STREAMS = f"{PREFIX}streams"
RULES = f"{PREFIX}rules"
CONCEPTS = f"{PREFIX}concepts"
REVISION = f"{PREFIX}revision"

STATUS = f"{PREFIX}status"
EVENTS = f"{PREFIX}events"
WORKERS = f"{PREFIX}workers"
SCHEDULER_LEASE = f"{PREFIX}scheduler"
LAST_SCHEDULER = f"{PREFIX}scheduler:last"

ALERTS = f"{PREFIX}alerts"
OPEN_ALERTS = f"{PREFIX}alerts:open"
ALERT_EVENTS = f"{PREFIX}alerts:events"

WAKE_CHANNEL = f"{PREFIX}wake"

MOST_EVENTS = 10_000
"""About 14 s of samples from 1,000 busy streams. A scheduler that falls further behind reloads."""

MOST_ALERTS = 100_000

LEASE_MILLISECONDS = 6_000


def recent(stream: str) -> str:
    return f"{PREFIX}recent:{stream}"


def memory(stream: str) -> str:
    return f"{PREFIX}memory:{stream}"


def normality(stream: str) -> str:
    return f"{PREFIX}normality:{stream}"


def worker(name: str) -> str:
    return f"{PREFIX}worker:{name}"


def inbox(name: str) -> str:
    """The channel on which a worker or server is spoken to."""
    return f"{PREFIX}inbox:{name}"
