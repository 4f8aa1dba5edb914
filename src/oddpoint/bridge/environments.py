"""Install and find the pinned R environments of ``r_reference/environments.toml``."""

from __future__ import annotations

import asyncio
import tomllib
from pathlib import Path

from oddpoint.errors import OddpointError
from oddpoint.locations import R_REFERENCE, cache_folder


def specs(name: str) -> list[str]:
    """The conda-forge packages of an environment."""
    pinned = tomllib.loads((R_REFERENCE / "environments.toml").read_text(encoding="utf-8"))
    return list(pinned[name])


def prefix(name: str) -> Path:
    """The folder of an environment in the user's cache."""
    return cache_folder() / "r" / name


def is_installed(name: str) -> bool:
    """Whether the environment is complete and matches today's pins."""
    stamp = _stamp(name)
    return stamp.exists() and stamp.read_text(encoding="utf-8").split() == specs(name)


def install(name: str) -> Path:
    """Install an environment from conda-forge, unless it is there already."""
    if is_installed(name):
        return prefix(name)
    try:
        import rattler
    except ImportError:
        raise OddpointError(
            "Installing R needs py-rattler: run `pip install py-rattler`."
        ) from None

    async def solve_and_install() -> None:
        machine = rattler.VirtualPackage.detect()
        records = await rattler.solve(["conda-forge"], specs(name), virtual_packages=machine)
        await rattler.install(records, prefix(name), show_progress=False)

    try:
        asyncio.run(solve_and_install())
    except Exception as error:
        raise OddpointError(
            f"The {name} R could not be installed from conda-forge: {error}\n"
            "Check the network connection. It is built for x86-64 Linux; elsewhere use your own R."
        ) from error
    _stamp(name).write_text("\n".join(specs(name)), encoding="utf-8")
    return prefix(name)


def _stamp(name: str) -> Path:
    return prefix(name) / "oddpoint-specs.txt"
