"""Install a pinned R from conda-forge, or repair one that was moved or has lost files."""

from __future__ import annotations

import asyncio
import importlib.util
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from oddpoint.bridge import environments
from oddpoint.bridge.live import LiveR, RCallError, RUnavailableError
from oddpoint.errors import OddpointError

_OWN_R = (
    "To use your own R, install it from r-project.org, run `pip install rpy2`, and pass "
    "`--r system` to `verify` or `validate`. Plain `oddpoint validate` needs no R."
)


def check_machine(name: str) -> None:
    """Refuse at once where no working R can come of an install."""
    if not environments.can_install():
        raise OddpointError(f"The {name} R exists for x86-64 Linux only. {_OWN_R}")
    if odd := re.search(r"""[\s'"$`\\;&|()<>:]""", str(environments.prefix(name))):
        raise OddpointError(
            f"R cannot start from {environments.prefix(name)}, as that path has "
            f"{'a space' if odd[0] == ' ' else repr(odd[0])} in it. Set ODDPOINT_CACHE to a "
            "folder whose path has none, and run this again."
        )


def fault(name: str) -> str:
    """What is wrong, unless the environment has every file of its packages and its R answers."""
    try:
        with LiveR.pinned(name) as r:
            r.versions()
    except (RUnavailableError, RCallError) as error:
        return str(error)
    folder = environments.prefix(name)
    records = [json.loads(path.read_bytes()) for path in folder.glob("conda-meta/*.json")]
    files = (file for record in records for file in record["files"] if not file.endswith(".pyc"))
    is_whole = records and all(os.path.lexists(f"{folder}/{file}") for file in files)
    return "" if is_whole else f"{folder} has lost files."


def install(name: str) -> None:
    """Install an environment afresh.

    py-rattler works in a process of its own, as its threads can abort an interpreter that is
    shutting down. So the install is judged by starting that R, and not by an exit status.
    """
    check_machine(name)
    if not importlib.util.find_spec("rattler"):
        raise OddpointError("Installing R needs py-rattler: run `pip install py-rattler`.")
    command = [sys.executable, "-P", "-m", __name__, name]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if found := fault(name):
        cause = (done.stderr.strip() if done.returncode else "") or found
        raise OddpointError(
            f"The {name} R could not be installed from conda-forge: {cause[-1000:]}\n"
            f"Check the network connection and the free space on the disk. {_OWN_R}"
        )


async def _fetch(name: str, folder: Path) -> None:
    import rattler

    specs, machine = environments.specs(name), rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], specs, virtual_packages=machine)
    shutil.rmtree(folder, ignore_errors=True)
    await rattler.install(records, folder, show_progress=False)
    environments.stamp(name).write_text("\n".join(specs), encoding="utf-8")


if __name__ == "__main__":
    try:
        asyncio.run(_fetch(sys.argv[1], environments.prefix(sys.argv[1])))
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    os._exit(0)
