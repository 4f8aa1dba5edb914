"""The ``oddpoint`` program, also reached as ``python -m oddpoint``."""

import gc
import importlib
import io
import sys


def run() -> None:
    """Run the command line in a process of its own."""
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
    # On Windows, Click would otherwise replace `--na "*"` with the names of the folder's files.
    main(prog_name="oddpoint", windows_expand_args=False)


if __name__ == "__main__":
    run()
