"""Programs from conda-forge, installed once for each user."""

import asyncio
import sys
from multiprocessing.pool import ThreadPool
from pathlib import Path

import platformdirs
from filelock import FileLock

from ink.errors import InputError

CHANNEL = "conda-forge"
SERVERS = ("postgresql 18.*", "valkey-server")  # a data folder opens only under the major version that made it


def servers() -> Path:
    """The folder that holds `postgres`, `valkey-server` and their tools."""
    return install(SERVERS, platformdirs.user_cache_path("sketchweb") / "servers-18")


def install(packages: tuple[str, ...], prefix: Path) -> Path:
    prefix.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix / "install.lock"):
        if not (prefix / "installed").exists():
            print(f"Installing {' and '.join(packages)} from conda-forge into {prefix}", file=sys.stderr)
            try:
                # The caller's thread may be running a loop. Unlike an executor, this pool does not hold up Ctrl-C.
                with ThreadPool(1) as thread:
                    thread.apply(asyncio.run, [_install(packages, prefix)])
            except Exception as error:  # rattler's errors share no base class
                raise InputError(f"Could not install from conda-forge: {error}") from error
            (prefix / "installed").touch()
    return prefix / "bin"


async def _install(packages: tuple[str, ...], prefix: Path) -> None:
    import rattler

    records = await rattler.solve([CHANNEL], packages, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=False)


if __name__ == "__main__":  # PREFIX PACKAGE...; the Makefile gets Node.js this way
    install(tuple(sys.argv[2:]), Path(sys.argv[1]).resolve())
