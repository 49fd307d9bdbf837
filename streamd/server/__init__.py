"""The HTTP API, the websockets and the page."""
