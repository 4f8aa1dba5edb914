"""Writing a file so that it appears whole or not at all, and never in place of an input."""

import os
import shutil
import signal
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import FrameType

from oddpoint.errors import OddpointError

FilePath = str | os.PathLike[str]


def check_target(path: FilePath, inputs: Iterable[FilePath] = ()) -> Path:
    """The file that writing to `path` would replace, with links followed, if that is allowed."""
    target = Path(os.path.realpath(os.path.expanduser(path)))  # noqa: PTH111
    try:
        exists, has_folder = target.exists(), target.parent.is_dir()
    except OSError as error:
        raise _cannot_write(path, error) from error
    if not has_folder:
        raise OddpointError(
            f"Cannot write {path}: the folder {target.parent} does not exist. Create it first."
        )
    if exists and not target.is_file():
        raise OddpointError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    for name in [inputs] if isinstance(inputs, str | os.PathLike) else inputs:
        source = Path(name).expanduser()
        if exists and source.exists() and target.samefile(source):
            raise OddpointError(
                f"Writing {path} would replace the input {name}. Choose another name."
            )
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise OddpointError(f"Cannot write {path}: it or its folder is read-only. Choose another.")
    return target


@contextmanager
def atomic_path(path: FilePath, *, inputs: Iterable[FilePath] = ()) -> Iterator[Path]:
    """Yield a temporary path whose file takes the place of `path` when the block ends well.

    An error, an interrupt or SIGTERM removes the temporary file and leaves `path` as it was.
    An existing file keeps its permissions, and a symbolic link keeps pointing at it.

    Parameters
    ----------
    path : str or path
        The file to write. The temporary path has the same folder and extension.
    inputs : iterable of paths
        Files that must not be replaced, under any name or link.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     with atomic_path(Path(folder, "note.txt")) as draft:
    ...         _ = draft.write_text("whole")
    ...     Path(folder, "note.txt").read_text()
    'whole'
    """
    target = check_target(path, inputs)
    draft = target.with_name(f".oddpoint-{os.urandom(6).hex()}{Path(path).suffix}")
    with _unwinding_on_sigterm():
        try:
            # A private file's new content stays private while it is being written.
            draft.touch(mode=0o600 if target.exists() else 0o666, exist_ok=False)
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
        except OSError as error:
            raise _cannot_write(path, error) from error
        finally:
            draft.unlink(missing_ok=True)


def _cannot_write(path: FilePath, error: OSError) -> OddpointError:
    return OddpointError(
        f"Cannot write {path}: {error.strerror or error}. Check that the disk has room and "
        "that no other program has the file open."
    )


@contextmanager
def _unwinding_on_sigterm() -> Iterator[None]:
    """By default SIGTERM ends Python without running `finally` blocks."""
    on_main_thread = threading.current_thread() is threading.main_thread()
    if not on_main_thread or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:
        yield
        return

    def leave(number: int, _frame: FrameType | None) -> None:
        raise SystemExit(128 + number)

    signal.signal(signal.SIGTERM, leave)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
