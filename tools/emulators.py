"""Make a Windows Python under wine and an Arm Python under qemu, on x86-64 Linux.

Both come from conda-forge and live in oddpoint's cache. They need Debian's wine, wine64,
qemu-user-static and binutils.
"""

import asyncio
import compileall
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import uv

from oddpoint.locations import cache_folder

ROOT = Path(__file__).resolve().parents[1]
HOME = cache_folder().absolute() / "emulated"
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
FOR_TESTS = ["pytest", "hypothesis", "openpyxl", "polars", "threadpoolctl"]
#: Arm gets this Python's version, so that its bytecode can be made here, at ten times qemu's speed.
VERSION = "{}.{}".format(*sys.version_info)
ALWAYS_IMPORTED = ["numpy", "pandas", "numba", "llvmlite", "pyarrow", "scipy"]

#: Python 3.12's platform module makes a WMI call that wine 8 lacks. ucrt is Microsoft's C library.
CONDA = {
    "win-64": ["python=3.11", "ucrt", "vc14_runtime"],
    "linux-aarch64": [f"python={VERSION}", "sysroot_linux-aarch64=2.39"],
}


def windows():
    """The command and the variables that start Python on Windows."""
    folder = HOME / "win-64"
    variables = {
        "WINEPREFIX": str(folder / "wine"),
        "WINEDEBUG": "-all",
        "WINEDLLOVERRIDES": "mscoree,mshtml,winemenubuilder.exe=",
        "MPLBACKEND": "Agg",
        "PYTHONPATH": f"Z:{ROOT / 'src'}",
        "ODDPOINT_CACHE": "",
    }
    wheels = ["3.11", "x86_64-pc-windows-msvc", "Lib/site-packages", *FOR_TESTS]
    if not is_made(folder, wheels):
        make(folder, *wheels)
        subprocess.run(["wineboot", "-i"], env=os.environ | variables, capture_output=True)
        forward_random_bytes(folder)
        stamp(folder).write_text(repr(wanted(folder, wheels)))
    variables["WINEDLLOVERRIDES"] += ";ucrtbase=n;msvcp140,vcruntime140,vcruntime140_1,vcomp140=n,b"
    return ["wine", folder / "python.exe"], variables


def arm():
    """The same for Arm Linux. The Neoverse N1 has NEON and FMA, as Apple silicon does."""
    folder = HOME / "linux-aarch64"
    wheels = [VERSION, "aarch64-manylinux_2_28", f"lib/python{VERSION}/site-packages"]
    if not is_made(folder, wheels):
        make(folder, *wheels)
        for package in ALWAYS_IMPORTED:
            compileall.compile_dir(folder / wheels[2] / package, rx=re.compile("/tests/"), quiet=2)
        stamp(folder).write_text(repr(wanted(folder, wheels)))
    system = folder / "aarch64-conda-linux-gnu" / "sysroot"
    command = ["qemu-aarch64-static", "-cpu", "neoverse-n1", "-L", system]
    variables = {"PYTHONPATH": str(ROOT / "src"), "ODDPOINT_CACHE": str(folder / "cache")}
    return [*command, folder / "bin" / f"python{VERSION}"], variables


def stamp(folder):
    return folder / "made-from.txt"


def wanted(folder, wheels):
    return [CONDA[folder.name], wheels, PROJECT["dependencies"]]


def is_made(folder, wheels):
    return stamp(folder).exists() and stamp(folder).read_text() == repr(wanted(folder, wheels))


def make(folder, version, target, packages, *more):
    print(f"Setting up Python for {folder.name} ...", flush=True)
    shutil.rmtree(folder, ignore_errors=True)
    subprocess.run([sys.executable, __file__, folder], check=True)
    options = ["--python-version", version, "--python-platform", target, "--only-binary", ":all:"]
    command = [uv.find_uv_bin(), "pip", "install", "-q", *options, "--target", folder / packages]
    subprocess.run([*command, *PROJECT["dependencies"], *more], check=True)


def forward_random_bytes(folder):
    """Rust's wheels import ProcessPrng, which wine 8 lacks: forward it to RtlGenRandom."""
    exports = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"
    (folder / "prng.def").write_text(exports)
    library = "wine/drive_c/windows/system32/bcryptprimitives.dll"
    for command in (
        f"as {os.devnull} -o empty.o",
        "objcopy -O pe-x86-64 empty.o empty.obj",
        f"ld -m i386pep --shared -e 0 -o {library} prng.def empty.obj",
    ):
        subprocess.run(command.split(), cwd=folder, check=True)


async def fetch_python(folder):
    import rattler

    system = ("__win", "10") if folder.name == "win-64" else ("__glibc", "2.39")
    build = rattler.BuildString("0")
    machine = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), build)
        for name, version in (system, ("__unix", "0"), ("__linux", "5"))
    ]
    platform = rattler.Platform(folder.name)
    records = await rattler.solve(
        ["conda-forge"],
        CONDA[folder.name],
        platforms=[platform, "noarch"],
        virtual_packages=machine,
    )
    await rattler.install(records, folder, platform=platform, show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch_python(Path(sys.argv[1])))
    # py-rattler's threads can abort an interpreter that is shutting down.
    os._exit(0)
