"""Talk to a running daemon. Importing this loads neither the model nor FFmpeg."""

from streamd.client.api import Client
from streamd.client.asynchronous import AsyncClient

__all__ = ["AsyncClient", "Client"]
