"""Set up a virtual environment in .venv and run oddpoint or its tests. Needs only Python.

python tools/run.py screen FILE ...   any oddpoint command
python tools/run.py test ...          the tests, with live R; arguments go to pytest
python tools/run.py lint              ruff, strict mypy and the import layers
python tools/run.py platforms ...     the checks on emulated Windows and Arm
python tools/run.py benchmark ...     oddpoint beside its peers
"""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
TOOLS = VENV / ("Scripts" if os.name == "nt" else "bin")


def run(tool, *arguments, cwd=ROOT):
    status = subprocess.call([TOOLS / tool, *arguments], cwd=cwd)
    if status:
        sys.exit(status)


def install(extra=""):
    """Install the project, unless that was done since pyproject.toml last changed."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()[:12]
    stamp = VENV / f"installed-{extra}-{digest}"
    if stamp.exists():
        return
    print(f"Installing into {VENV.name} ...", file=sys.stderr, flush=True)
    if not TOOLS.exists():
        venv.create(VENV, with_pip=True)
    run("python", "-m", "pip", "install", "--quiet", "--editable", f".[{extra}]" if extra else ".")
    run("python", "-m", "compileall", "-q", "src")
    stamp.touch()


def main(arguments):
    match arguments:
        case ["test", *rest]:
            install("test")
            # The pinned Rs exist for this machine only. Elsewhere R's recorded answers serve.
            if (platform.system(), platform.machine()) == ("Linux", "x86_64"):
                run("oddpoint", "install-r", "reference", "robustbase095", "openblas")
                rest = ["--require-r", *rest]
            run("pytest", "--numprocesses=auto", "--dist=loadfile", *rest)
        case ["platforms", *rest]:
            install("platforms")
            run("python", "tools/check_platforms.py", *rest)
        case ["lint"]:
            install("test,lint")
            run("ruff", "check")
            run("ruff", "format", "--check")
            run("mypy")
            run("lint-imports")
        case ["benchmark", *rest]:
            install("benchmark")
            run("oddpoint", "install-r", "reference", "openblas")
            run("python", "-m", "benchmarks", *rest)
        case _:
            install("r")
            run("oddpoint", *arguments, cwd=None)


if __name__ == "__main__":
    main(sys.argv[1:])
