"""Search, follow and get alerts from live video streams, in plain text."""
