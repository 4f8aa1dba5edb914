"""A running R to put questions to."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from oddpoint.bridge import environments
from oddpoint.bridge.values import Encoded, decode, encode
from oddpoint.errors import OddpointError
from oddpoint.locations import FIXTURES, R_REFERENCE


class RUnavailableError(OddpointError):
    """R, rpy2 or an R package is missing."""


class RCallError(Exception):
    """R stopped with an error."""


class LiveR:
    """R in a process of its own, reached through the rpy2 of the interpreter ``python``."""

    def __init__(self, python: str | Path, variables: Mapping[str, str] | None = None) -> None:
        self._log = tempfile.TemporaryFile("w+", errors="replace")  # noqa: SIM115
        self._process = subprocess.Popen(
            [python, Path(__file__).with_name("worker.py"), R_REFERENCE / "values.R"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            env={
                **os.environ,
                "LANGUAGE": "en",
                "PYTHONSAFEPATH": "1",
                "ODDPOINT_INPUTS": str(FIXTURES / "inputs"),
                **(variables or {}),
            },
        )

    @classmethod
    def pinned(cls, name: str = "reference") -> Self:
        """Start one of the environments that ``oddpoint install-r`` sets up."""
        if not environments.is_installed(name):
            command = f"oddpoint install-r {name}".removesuffix(" reference")
            raise RUnavailableError(f"The {name} R is not installed; run `{command}`.")
        prefix = environments.prefix(name)
        # The user's own R and Python libraries must not leak into a pinned environment.
        unset = ("R_LIBS", "R_LIBS_USER", "R_LIBS_SITE", "R_PROFILE_USER", "R_ENVIRON_USER")
        variables = dict.fromkeys(unset, os.devnull) | {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ.get('PATH', os.defpath)}",
            "R_HOME": str(prefix / "lib" / "R"),
            "RPY2_CFFI_MODE": "ABI",
            "LC_ALL": "C.UTF-8",
            "LD_LIBRARY_PATH": "",
            "PYTHONPATH": "",
            "PYTHONNOUSERSITE": "1",
        }
        return cls(prefix / "bin" / "python", variables)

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
        except (BrokenPipeError, json.JSONDecodeError):
            self._log.seek(0)
            raise RUnavailableError(f"R stopped:\n{self._log.read()[-2000:]}") from None

    def versions(self) -> dict[str, str]:
        """The versions of R and its packages, and its BLAS, LAPACK and platform."""
        return {name: str(value[0]) for name, value in self(".versions()").items()}

    def close(self) -> None:
        """Stop R."""
        self._process.kill()
        self._process.communicate()
        self._log.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
