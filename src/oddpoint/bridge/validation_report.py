"""The validation as one HTML file, for a paper's supplement."""

from __future__ import annotations

import hashlib
import platform
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path

import numpy as np

import oddpoint
from oddpoint.atomic import atomic_path
from oddpoint.bridge import answers, registry
from oddpoint.bridge import validation_tables as tables
from oddpoint.bridge.validation import Run
from oddpoint.numerics.jit.threads import thread_count
from oddpoint.present.pages import render

_PACKAGES = ("numpy", "pandas", "scipy", "numba", "llvmlite")


def write_report(runs: Mapping[str, Run], topics: Sequence[str], path: Path) -> Path:
    """Write the results of ``runs``, which are keyed by their source of R's answers."""
    page = render(
        "validation.html",
        title=f"Validation of oddpoint {oddpoint.__version__} against R",
        runs=runs,
        topics=topics,
        is_partial=set(topics) != set(registry.topics()),
        tables=tables,
        installation=_installation(),
        checksums=_checksums(topics),
    )
    with atomic_path(path) as draft:
        draft.write_text(page, encoding="utf-8", newline="\n")
    return path


def _installation() -> dict[str, str]:
    blas = np.show_config(mode="dicts")["Build Dependencies"]["blas"]
    return {
        "Run at": f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC",
        "oddpoint": oddpoint.__version__,
        "Python": f"{platform.python_implementation()} {platform.python_version()}",
        "Packages": tables.described({name: metadata.version(name) for name in _PACKAGES}),
        "Platform": platform.platform(),
        "NumPy's BLAS": f"{blas['name']} {blas.get('version', '')}",
        "Threads": str(thread_count()),
    }


def _checksums(topics: Sequence[str]) -> tables.TextTable:
    recordings = filter(Path.exists, map(answers.path_of, topics))
    package = Path(oddpoint.__file__).parent
    sources = sorted(package.rglob("*.py"), key=Path.as_posix)
    return [
        ["File", "SHA-256"],
        ["oddpoint's .py files, joined in order of path", f"`{_sha256(sources)}`"],
        *([path.name, f"`{_sha256([path])}`"] for path in recordings),
    ]


def _sha256(paths: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in paths)).hexdigest()
