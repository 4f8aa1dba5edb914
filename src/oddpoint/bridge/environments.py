"""The pinned R environments of ``r_reference/environments.toml``, and which R is the reference."""

from __future__ import annotations

import platform
import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path

from oddpoint.locations import R_REFERENCE, cache_folder


def pins() -> dict[str, list[str]]:
    """The conda-forge packages of each environment."""
    return tomllib.loads((R_REFERENCE / "environments.toml").read_text(encoding="utf-8"))


def specs(name: str) -> list[str]:
    """The conda-forge packages of one environment."""
    return pins()[name]


def r_packages() -> dict[str, str]:
    """The reference R's version of each R package, by its name in lower case."""
    pinned = (spec.removeprefix("r-").split("=") for spec in specs("reference") if spec[:2] == "r-")
    return {name: version.replace("_", "-") for name, version in pinned}


def is_reference(versions: Mapping[str, str], packages: Iterable[str] = ()) -> bool:
    """Whether the R that gave these ``LiveR.versions()`` is the reference, in those packages."""
    pinned = r_packages()
    return (
        versions["R"] == pinned["base"]
        and versions["platform"].startswith("x86_64-conda-linux")
        and versions["BLAS"].startswith("libblas.")
        and all(
            name in versions and versions[name] == pinned.get(name.lower()) for name in packages
        )
    )


def can_install() -> bool:
    """Whether this is x86-64 Linux. An R built for another machine has other last bits."""
    return (platform.system(), platform.machine()) == ("Linux", "x86_64")


def or_reference() -> str:
    """The end of a message that offers the reference R, where it can be had."""
    return ", or run `oddpoint install-r` to get the reference R" if can_install() else ""


def prefix(name: str) -> Path:
    """The folder of an environment in the user's cache."""
    return cache_folder().absolute() / "r" / name


def stamp(name: str) -> Path:
    """The file that lists an environment's packages, once they are installed."""
    return prefix(name) / "oddpoint-specs.txt"


def is_installed(name: str) -> bool:
    """Whether the environment was installed from today's pins."""
    return stamp(name).exists() and stamp(name).read_text(encoding="utf-8").split() == specs(name)


def is_in_place(name: str) -> bool:
    """Whether R is still in the folder that was written into it when it was installed."""
    launcher = prefix(name) / "lib" / "R" / "bin" / "R"
    written = (
        launcher.read_text(encoding="utf-8").partition("R_HOME_DIR=")[2]
        if launcher.exists()
        else ""
    )
    return Path(written.partition("\n")[0].strip('"')).resolve() == launcher.parents[1].resolve()
