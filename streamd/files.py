"""Files that users name on the command line."""

import base64
from pathlib import Path

from streamd.errors import InvalidError

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".264", ".265", ".asf", ".avi", ".dav", ".flv", ".h264", ".h265", ".hevc", ".m2ts"}
    | {".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts"}
    | {".webm", ".wmv"}
)
PICTURE_SUFFIXES = frozenset(
    {".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jpeg", ".jpg", ".png", ".tif", ".tiff"}
    | {".webp"}
)


def read_file(path: Path, largest: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(largest + 1)
    except OSError as error:
        raise InvalidError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > largest:
        raise InvalidError(f"{path} is larger than {largest >> 20} MB")
    return data


def write_file(path: Path, data: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
    except OSError as error:
        raise InvalidError(f"cannot write {path}: {error.strerror}") from None


def save_data_url(path: Path, url: str) -> None:
    write_file(path, base64.b64decode(url.partition(",")[2]))
