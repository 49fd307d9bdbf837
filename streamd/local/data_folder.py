"""The folder that one daemon owns: its lock and its token."""

import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from streamd.client.discovery import write_privately
from streamd.errors import ConflictError, InvalidError, UnavailableError

_LEAST_ROOM = 2**20


@contextmanager
def owned(folder: Path) -> Iterator[None]:
    lock = FileLock(folder / "lock", timeout=0, mode=0o600)
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock.acquire()
    except Timeout:
        raise ConflictError(
            f"another streamd is using the data folder {folder}: stop it, or pass --data-dir"
        ) from None
    except OSError as error:
        raise InvalidError(f"cannot use the data folder {folder}: {error.strerror}") from None
    try:
        yield
    finally:
        lock.release()


def require_room(folder: Path) -> None:
    if shutil.disk_usage(folder).free < _LEAST_ROOM:
        raise UnavailableError("the data folder's disk is full: make room on it")


def token_in(folder: Path) -> str:
    """Made on first use."""
    path = folder / "token"
    if not path.exists() or not path.read_text().strip():
        write_privately(path, secrets.token_urlsafe(32) + "\n")
    return path.read_text().strip()
