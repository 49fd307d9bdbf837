"""Files that must last, such as alerts' pictures: in the data folder, or at any fsspec URL."""

import secrets
from contextlib import suppress
from typing import Self

import fsspec

from streamd.settings import Settings


class Evidence:
    """Every method blocks. A path is relative, such as `alerts/ID/picture.jpg`."""

    def __init__(self, url: str) -> None:
        self._files, self._root = fsspec.core.url_to_fs(url)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        given = settings.evidence
        return cls(given.get_secret_value() if given else str(settings.data_dir / "evidence"))

    def write(self, path: str, data: bytes) -> None:
        """A reader sees all of it or none."""
        place = f"{self._root}/{path}"
        unfinished = f"{place}.{secrets.token_hex(4)}.part"
        self._files.makedirs(place.rpartition("/")[0], exist_ok=True)
        try:
            self._files.pipe_file(unfinished, data)
            self._files.mv(unfinished, place)
        except OSError:
            with suppress(OSError):
                self._files.rm_file(unfinished)
            raise

    def read(self, path: str) -> bytes | None:
        try:
            return bytes(self._files.cat_file(f"{self._root}/{path}"))
        except FileNotFoundError:
            return None

    def remove(self, path: str) -> None:
        """A file, or a folder with all that it holds."""
        with suppress(FileNotFoundError):
            self._files.rm(f"{self._root}/{path}", recursive=True)

    def sizes(self, folder: str = "") -> dict[str, int]:
        """The bytes of every file under a folder, by path."""
        self._files.invalidate_cache()  # Other servers write here too.
        found = self._files.find(f"{self._root}/{folder}", detail=True)
        return {place.removeprefix(f"{self._root}/"): each["size"] for place, each in found.items()}
