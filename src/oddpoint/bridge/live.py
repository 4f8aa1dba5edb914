"""A running R to put questions to."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np

from oddpoint.bridge import environments
from oddpoint.bridge.values import Encoded, decode, encode
from oddpoint.errors import OddpointError
from oddpoint.locations import FIXTURES, R_REFERENCE


class RUnavailableError(OddpointError):
    """R, rpy2 or an R package is missing."""


class RCallError(Exception):
    """R stopped with an error."""


#: No profile runs, be it the site's, the user's or the working folder's.
_CLEAN = {"R_PROFILE": os.devnull, "R_PROFILE_USER": os.devnull, "R_DEFAULT_PACKAGES": ""}
_VERSIONS = """
found <- .versions()
installed <- sort(.packages(all.available = TRUE), method = "radix")
further <- setdiff(installed[tolower(installed) %in% pinned], names(found))
c(found, sapply(further, utils::packageDescription, fields = "Version", simplify = FALSE))
"""


class LiveR:
    """R in a process of its own, reached through the rpy2 of the interpreter ``python``.

    It starts clean: with no profile, and away from any saved workspace.
    """

    def __init__(
        self, python: str | Path, variables: Mapping[str, str] | None = None, remedy: str = ""
    ) -> None:
        self._remedy = remedy
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        worker = Path(__file__).with_name("worker.py")
        try:
            self._process = subprocess.Popen(
                [Path(shutil.which(python) or python).absolute(), worker, "values.R"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=self._log,
                text=True,
                cwd=R_REFERENCE,
                env={
                    **os.environ,
                    **_CLEAN,
                    "LANGUAGE": "en",
                    "PYTHONSAFEPATH": "1",
                    "ODDPOINT_INPUTS": str(FIXTURES / "inputs"),
                    **(variables or {}),
                },
            )
        except OSError as error:
            self._log.close()
            raise RUnavailableError(f"{python} does not start: {error.strerror}.{remedy}") from None

    @classmethod
    def pinned(cls, name: str = "reference") -> Self:
        """Start one of the environments that ``oddpoint install-r`` sets up."""
        command = f"oddpoint install-r {name}".removesuffix(" reference")
        prefix, remedy = environments.prefix(name), f"\nRun `{command}` to repair this R."
        if not environments.can_install():
            raise RUnavailableError(f"The {name} R exists for x86-64 Linux only; use 'system'.")
        if not environments.is_installed(name):
            raise RUnavailableError(f"The {name} R is not installed; run `{command}`.")
        if not environments.is_in_place(name):
            raise RUnavailableError(f"The R in {prefix} was moved or has lost files.{remedy}")
        # The user's own R and Python libraries must not leak into a pinned environment.
        unset = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE", "R_ENVIRON", "R_ENVIRON_USER")
        variables = dict.fromkeys(unset, os.devnull) | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "R_HOME": str(prefix / "lib" / "R"),
            "RPY2_CFFI_MODE": "ABI",
            "LC_ALL": "C.UTF-8",
            "LD_LIBRARY_PATH": "",
            "PYTHONPATH": "",
            "PYTHONNOUSERSITE": "1",
        }
        return cls(prefix / "bin" / "python", variables, remedy)

    def __call__(self, code: str, /, **inputs: Any) -> Any:
        """The value of R ``code``, with ``inputs`` bound to their names."""
        answer = self.ask(code, inputs=encode(inputs))
        if "error" in answer:
            raise RCallError(answer["error"])
        return decode(answer["value"])

    def ask(
        self, code: str, *, inputs: Encoded | None = None, scripts: Iterable[Path] = ()
    ) -> Encoded:
        """``{"value": ...}`` or ``{"error": ...}``, from code that sees ``scripts`` loaded."""
        request = {"code": code, "inputs": inputs or encode({}), "scripts": list(map(str, scripts))}
        assert self._process.stdin and self._process.stdout  # noqa: PT018
        try:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            return dict(json.loads(self._process.stdout.readline()))
        except (OSError, json.JSONDecodeError):
            self._log.seek(0)
            # The last lines hold R's own words, or the end of the worker's traceback.
            said = [line for line in self._log.read().splitlines() if line[:1].strip()]
            words = " ".join(line for line in said[-4:] if not line.startswith("Traceback"))
            raise RUnavailableError(f"R stopped: {words[-1000:]}{self._remedy}") from None

    def versions(self) -> dict[str, str]:
        """The versions of R and its packages, and its BLAS, LAPACK and platform."""
        pinned = np.array([name for name in environments.r_packages() if name != "base"])
        return {name: str(value[0]) for name, value in self(_VERSIONS, pinned=pinned).items()}

    def close(self) -> None:
        """Stop R."""
        self._process.kill()
        with suppress(OSError):
            self._process.communicate()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
