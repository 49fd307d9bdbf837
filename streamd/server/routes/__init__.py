"""One module for each thing that the API names."""

from streamd.server.routes import (
    alerts,
    backups,
    concepts,
    deliveries,
    history,
    lists,
    maps,
    media,
    receivers,
    rules,
    search,
    silences,
    streams,
    subscriptions,
    workers,
)

API = (
    search,
    history,
    maps,
    lists,
    streams,
    media,
    rules,
    receivers,
    deliveries,
    alerts,
    concepts,
    silences,
    workers,
    backups,
    subscriptions,
)
