"""A clean virtual environment outside the checkout, for the checks of what is shipped."""

import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def scratch_environment(python=sys.executable):
    """Yield a folder, and a function that runs a tool of a new environment in that folder.

    The environment has an empty oddpoint cache, and so no pinned R and no compiled kernels.
    """
    with tempfile.TemporaryDirectory(prefix="oddpoint-") as name:
        folder = Path(name)
        subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
        tools = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
        variables = {k: v for k, v in os.environ.items() if k not in ("PYTHONPATH", "CI")}
        variables["ODDPOINT_CACHE"] = str(folder / "cache")

        def run(tool, *arguments, cwd=folder):
            shown = shlex.join(map(str, [tool, *arguments]))
            print(f"$ {shown}", flush=True)
            if subprocess.call([tools / tool, *arguments], cwd=cwd, env=variables):
                sys.exit(f"Failed: {shown}")

        yield folder, run
