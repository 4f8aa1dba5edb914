"""Keep compiled kernels on disk, so that no fault there can stop a run or change its answer.

An entry is one file: a SHA-256 of its name and content, and then the content. Anything that is
missing, damaged or open to other users counts as absent, and the kernel is compiled again.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import marshal
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from oddpoint.locations import cache_folder
from oddpoint.numerics.jit import declarations

_FORMAT = 1
_KEPT_SECONDS = 30 * 24 * 3600
_LOCK_SECONDS = 2
#: A tally grows by one byte for this many seconds.
_MARK_SECONDS = 0.005


def entry_name(function: Callable[..., Any], build: object) -> str:
    """The name for a kernel's machine code. ``build`` holds all else that decides that code."""
    return f"{_stem(function)}-{_digest(repr(build))}.kernel"


def read(name: str) -> dict[str, bytes]:
    """The files in an entry, or none."""
    with contextlib.suppress(OSError), (path := _folder() / name).open("rb") as file:
        checksum, content = file.read(32), file.read()
        if _is_private(path, os.fstat(file.fileno())) and checksum == _checksum(name, content):
            with contextlib.suppress(OSError):
                os.utime(path)
            return dict(marshal.loads(content))
    return {}


def write(name: str, files: dict[str, bytes]) -> None:
    """Store an entry whole or not at all, and delete those that have lain unused for a month."""
    from filelock import FileLock

    content = marshal.dumps(files)
    # Some network drives have no locks. A timeout is an OSError.
    with contextlib.suppress(OSError, NotImplementedError):
        folder = _folder()
        with FileLock(folder / "lock", timeout=_LOCK_SECONDS):
            for path in [*folder.glob("*.kernel"), *folder.glob("*.tally")]:
                if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                    path.unlink()
            draft = folder / "draft"
            try:
                draft.touch(0o600)
                draft.write_bytes(_checksum(name, content) + content)
                draft.replace(folder / name)
            finally:
                draft.unlink(missing_ok=True)


def holds(function: Callable[..., Any]) -> bool:
    """Whether this kernel has been compiled before."""
    with contextlib.suppress(OSError):
        return any(_folder().glob(f"{_stem(function)}-*.kernel"))
    return False


def tally(function: Callable[..., Any], seconds: float) -> float:
    """The seconds that all processes have spent for want of a cached kernel, with these added.

    So a middling job that is run again and again comes to be compiled, and is quick from then on.
    """
    with contextlib.suppress(OSError), (_folder() / f"{_stem(function)}.tally").open("ab") as marks:
        marks.write(b"|" * round(seconds / _MARK_SECONDS))
        return marks.tell() * _MARK_SECONDS
    return 0.0


def _folder() -> Path:
    folder = cache_folder() / "compiled"
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if not _is_private(folder, folder.stat()):
        raise PermissionError(f"Others can write to {folder}.")
    return folder


def _is_private(path: Path, status: os.stat_result) -> bool:
    """Whether only this user can write there. On Windows that is known of the user's profile."""
    if sys.platform == "win32":
        profile = filter(None, map(os.environ.get, ("USERPROFILE", "LOCALAPPDATA")))
        return any(path.resolve().is_relative_to(Path(own).resolve()) for own in profile)
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


@functools.cache
def _stem(function: Callable[..., Any]) -> str:
    """Named after the code in memory, as the files may have been upgraded since it was imported."""
    facts = [_FORMAT, sys.version, *_facts(function, set())]
    return f"{function.__name__}-{_digest(repr(facts))}"


def _facts(value: Any, seen: set[Any]) -> Iterator[object]:
    """What compiling freezes of a value: a kernel's code, and every global that it reaches."""
    if isinstance(value, FunctionType) and value not in seen:
        seen.add(value)
        body = declarations.bodies.get(value, value)
        yield body.__qualname__, value in declarations.inlined
        yield from _facts(body.__defaults__, seen)
        yield from _code_facts(body.__code__, body.__globals__, seen)
    elif isinstance(value, np.ndarray):
        yield value.dtype.str, value.shape, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, tuple):
        yield len(value)
        for item in value:
            yield from _facts(item, seen)
    elif isinstance(value, int | float | str | np.generic | np.dtype):
        yield value
    else:
        yield getattr(value, "__name__", type(value).__name__), getattr(value, "_fields", None)


def _code_facts(code: CodeType, scope: dict[str, Any], seen: set[Any]) -> Iterator[object]:
    yield code.co_code, code.co_names
    for constant in code.co_consts:
        yield from _code_facts(constant, scope, seen) if type(constant) is CodeType else [constant]
    scopes = [scope]
    for names in scopes:
        for value in (names[name] for name in code.co_names if name in names):
            # A name may also be an attribute of a module. NumPy's are numba's business.
            is_new_module = isinstance(value, ModuleType) and all(
                vars(value) is not known for known in scopes
            )
            if is_new_module and value is not np:
                scopes.append(vars(value))
            yield from _facts(value, seen)
