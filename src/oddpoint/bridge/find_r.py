"""Choose an R and start it: the reference R, another pinned one, or the user's own."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

from oddpoint.bridge import environments
from oddpoint.bridge.live import LiveR, RUnavailableError
from oddpoint.wording import quoted

_PINNED = ("reference", "openblas", "robustbase095")
_OR_REFERENCE = "run `oddpoint install-r` to put the reference R in your cache folder"
_ABOUT = "writeLines(c(R.home(), format(getRversion()), Sys.getenv('LD_LIBRARY_PATH')))"


def start_r(choice: str | os.PathLike[str] | None = None) -> LiveR:
    """Start R. Close it when done, or use it in a ``with`` block.

    Parameters
    ----------
    choice
        The name of a pinned environment, ``"system"`` for the R of ``R_HOME`` or the ``PATH``, or
        the path of an ``R``, an ``Rscript`` or an R home folder. By default it is the reference R
        if that is installed, and otherwise the system's.
    """
    if choice is None:
        choice = "reference" if environments.is_installed("reference") else "system"
    if choice in _PINNED:
        return LiveR.pinned(str(choice))
    return _start_own(_rscript(os.fspath(choice)))


def _rscript(choice: str) -> Path:
    if choice == "system":
        home = os.environ.get("R_HOME")
        found = (home and shutil.which("Rscript", path=Path(home, "bin"))) or shutil.which(
            "Rscript"
        )
        fault = "R was not found. Install it from r-project.org and put it on the PATH"
    else:
        place = Path(shutil.which(choice) or choice).expanduser().absolute()
        folders = [place.parent] if place.is_file() else [place / "bin", place]
        found = shutil.which("Rscript", path=os.pathsep.join(map(str, folders)))
        fault = (
            f"There is no R at {choice!r}. Give the path of an Rscript or one of "
            f"{quoted(['system', *_PINNED])}"
        )
    if not found:
        raise RUnavailableError(f"{fault}, or {_OR_REFERENCE}.")
    return Path(found)


def _start_own(rscript: Path) -> LiveR:
    """Through the rpy2 of this Python, or else of the one installed beside that R."""
    about = subprocess.run(
        [rscript, "--vanilla", "-e", _ABOUT], capture_output=True, text=True, errors="replace"
    )
    said = about.stdout.splitlines()[-3:]
    if about.returncode or len(said) < 3:
        raise RUnavailableError(
            f"{rscript} does not start ({about.stderr.strip()[-300:]}). "
            f"Repair that R, or {_OR_REFERENCE}."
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
            faults.append(str(error).strip().splitlines()[-1])
            r.close()
        else:
            return r
    is_old = tuple(map(int, version.split("."))) < (4, 5)
    raise RUnavailableError(
        f"R {version} is at {home}, but this Python has no rpy2 that fits it ({faults[0]}). "
        f'Run `pip install "{"rpy2<3.6" if is_old else "rpy2"}"`, or {_OR_REFERENCE}.'
    )
