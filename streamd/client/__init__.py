"""Talk to a running daemon. Importing this loads neither the model nor FFmpeg."""

from streamd.client.api import Client

__all__ = ["Client"]
