"""Choose an R and start it: the reference R, another pinned one, or the user's own."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from oddpoint.bridge import environments
from oddpoint.bridge.live import LiveR, RUnavailableError
from oddpoint.wording import quoted

_ABOUT = "writeLines(c(R.home(), format(getRversion()), Sys.getenv('LD_LIBRARY_PATH')))"


def start_r(choice: str | os.PathLike[str] | None = None) -> LiveR:
    """Start R. Close it when done, or use it in a ``with`` block.

    Parameters
    ----------
    choice
        The name of a pinned environment, ``"system"`` for the R of ``R_HOME``, the ``PATH`` or
        Windows's registry, or the path of an ``R``, an ``Rscript`` or an R home folder. By default
        it is the reference R if that is installed, and otherwise the system's.
    """
    if choice is None:
        choice = "reference" if environments.is_installed("reference") else "system"
    if choice in environments.pins():
        return LiveR.pinned(str(choice))
    return _start_own(_rscript(os.fspath(choice)))


def _rscript(choice: str) -> Path:
    if choice == "system":
        homes = [os.environ.get("R_HOME"), *_registered_homes()]
        first, *last = (home and str(Path(home, "bin")) for home in homes)
        places = filter(None, [first, os.environ.get("PATH"), *last])
        found = shutil.which("Rscript", path=os.pathsep.join(places))
        fault = "R was not found. Install it from r-project.org and put it on the PATH"
    else:
        place = Path(shutil.which(choice) or choice).expanduser().absolute()
        folders = [place.parent] if place.is_file() else [place / "bin", place]
        found = shutil.which("Rscript", path=os.pathsep.join(map(str, folders)))
        fault = (
            f"There is no R at {choice!r}. Give the path of an Rscript or one of "
            f"{quoted(['system', *environments.pins()])}"
        )
    if not found:
        raise RUnavailableError(f"{fault}{environments.or_reference()}.")
    return Path(found)


def _registered_homes() -> list[str]:
    """R's installer for Windows leaves the PATH alone, and notes its folder in the registry."""
    homes: list[str] = []
    if sys.platform == "win32":
        import winreg

        for root in (winreg.HKEY_CURRENT_USER, winreg.HKEY_LOCAL_MACHINE):
            with suppress(OSError), winreg.OpenKey(root, r"Software\R-core\R") as key:
                homes.append(winreg.QueryValueEx(key, "InstallPath")[0])
    return homes


def _start_own(rscript: Path) -> LiveR:
    """Through the rpy2 of this Python, or else of the one installed beside that R."""
    about = subprocess.run(
        [rscript, "--vanilla", "-e", _ABOUT], capture_output=True, text=True, errors="replace"
    )
    said = about.stdout.splitlines()[-3:]
    if about.returncode or len(said) < 3:
        raise RUnavailableError(
            f"{rscript} does not start ({about.stderr.strip()[-300:]}). "
            f"Repair that R{environments.or_reference()}."
        )
    home, version, libraries = said
    variables = {
        "R_HOME": home,
        "LD_LIBRARY_PATH": libraries,
        "PATH": f"{rscript.parent}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
        # An rpy2 that was compiled for another R can still reach this one in ABI mode.
        "RPY2_CFFI_MODE": "ABI",
    }
    faults = []
    for python in filter(None, [sys.executable, shutil.which("python3", path=rscript.parent)]):
        r = LiveR(python, variables)
        try:
            r("NULL")
        except RUnavailableError as error:
            faults.append(str(error))
            r.close()
        else:
            return r
    is_old = tuple(map(int, version.split("."))) < (4, 5)
    raise RUnavailableError(
        f"R {version} is at {home}, but this Python has no rpy2 that fits it ({faults[0]}). "
        f'Run `pip install "{"rpy2<3.6" if is_old else "rpy2"}"`{environments.or_reference()}.'
    )
