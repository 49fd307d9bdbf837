"""Install a program from conda-forge into the user's cache, where the machine lacks it."""

import asyncio
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import platformdirs
from filelock import FileLock

from streamd.errors import UnavailableError

log = logging.getLogger(__name__)


def installed(package: str, versions: str = "") -> Path:
    """The program that has the package's name. Only the first call needs the network."""
    programs = platformdirs.user_cache_path("streamd") / "programs"
    programs.mkdir(parents=True, exist_ok=True)
    prefix, finished = programs / package, programs / f"{package}.installed"
    with FileLock(programs / f"{package}.lock"):
        if not (finished.exists() and (prefix / "bin" / package).exists()):
            log.info("Installing %s from conda-forge into %s", package, prefix)
            try:
                with ThreadPoolExecutor(1) as thread:  # The caller's may have an event loop.
                    steps = _install(f"{package} {versions}".strip(), prefix)
                    thread.submit(asyncio.run, steps).result()
            except Exception as error:  # rattler's errors share no other base.
                raise UnavailableError(
                    f"cannot install {package} from conda-forge ({error}): install it yourself, so "
                    "that it is on PATH"
                ) from error
            finished.touch()
    return prefix / "bin" / package


async def _install(specification: str, prefix: Path) -> None:
    import rattler  # Most starts do not need it.

    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [specification], virtual_packages=machine)
    await rattler.install(records, prefix, show_progress=False)
