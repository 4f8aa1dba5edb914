"""The ``oddpoint`` program, also reached as ``python -m oddpoint``."""

import gc
import importlib


def run() -> None:
    """Run the command line in a process of its own."""
    # pandas makes many objects that live to the end. Searching them for garbage, while it loads
    # and again at exit, would take longer than screening a lab's table.
    gc.disable()
    importlib.import_module("pandas")
    from oddpoint.cli import main

    gc.freeze()
    gc.enable()
    main(prog_name="oddpoint")


if __name__ == "__main__":
    run()
