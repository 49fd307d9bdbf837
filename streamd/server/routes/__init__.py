"""One module for each thing that the API names."""

from streamd.server.routes import (
    alerts,
    concepts,
    lists,
    media,
    rules,
    search,
    streams,
    subscriptions,
    workers,
)

API = (
    search,
    lists,
    streams,
    media,
    rules,
    alerts,
    concepts,
    workers,
    subscriptions,
)
