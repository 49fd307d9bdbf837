import secrets
from contextlib import contextmanager
from types import SimpleNamespace

import httpx


@contextmanager
def named_token(daemon, role):
    """A token, with a client that bears it. It is revoked afterwards."""
    made = daemon.post("/tokens", name=f"{role}-{secrets.token_hex(3)}", role=role)
    headers = {"Authorization": f"Bearer {made['token']}"}
    try:
        with httpx.Client(base_url=f"{daemon.url}/api/v1", headers=headers, timeout=90) as api:
            yield SimpleNamespace(name=made["name"], token=made["token"], headers=headers, api=api)
    finally:
        daemon.api.delete(f"/tokens/{made['name']}")
