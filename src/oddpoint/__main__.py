"""The ``oddpoint`` program, also reached as ``python -m oddpoint``."""

import atexit
import gc
import importlib
import io
import os
import sys
from contextlib import suppress


def run() -> None:
    """Run the command line in a process of its own."""
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # As the first to be registered, it runs last.
    # pandas makes many objects that live to the end. Searching them for garbage, while it loads
    # and again at exit, would take longer than screening a lab's table.
    gc.disable()
    importlib.import_module("pandas")
    from oddpoint.cli import main
    from oddpoint.numerics.jit import kernels

    gc.freeze()
    gc.set_threshold(1_000_000)
    gc.enable()
    kernels.owns_process = True
    # Redirected on Windows, output would be in a code page that lacks most of the world's letters.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    try:
        # On Windows, Click would otherwise replace `--na "*"` with the names of the folder's files.
        main(prog_name="oddpoint", windows_expand_args=False)
    except SystemExit as end:
        statuses += [end.code] if isinstance(end.code, int) else []
        raise


def _leave(statuses: list[int]) -> None:
    """End an orderly run without taking every module apart, which is a tenth of a short one."""
    for status in statuses:
        with suppress(OSError, ValueError):  # Python then reports the stream, as it would have.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            os._exit(status)


if __name__ == "__main__":
    run()
