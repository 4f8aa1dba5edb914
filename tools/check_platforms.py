"""Check R's bits, and the files and commands, on other machines than this one.

python tools/check_platforms.py [windows] [arm] [no-fma]
python tools/check_platforms.py windows -- -m pytest tests/cli

`no-fma` is this machine with the FMA paths of glibc, NumPy and numba off. What follows `--` is
given to that machine's Python in place of the usual checks.
"""

import os
import subprocess
import sys
import time

import emulators

VALIDATE = ["-m", "oddpoint", "validate"]
#: Compiling is slow under emulation, so these topics stand for the compiled kernels there.
COMPILED_TOPICS = ["chi_square", "covariance", "quantile"]
WINDOWS_TESTS = ["tests/files", "tests/review", "tests/cli", "tests/bridge/test_find_r.py"]


def without_fma():
    return [sys.executable], {
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
        "NUMBA_CPU_NAME": "generic",
        "ODDPOINT_CACHE": str(emulators.HOME / "no-fma"),
    }


MACHINES = {"windows": emulators.windows, "arm": emulators.arm, "no-fma": without_fma}


def checks(machine):
    """The arguments for Python, each with the form of the kernels that it forces, if any."""
    yield VALIDATE, "interpret"
    yield [*VALIDATE, *COMPILED_TOPICS], "compile"
    if machine == "windows":
        options = ["-q", "-p", "no:cacheprovider", "-o", "addopts=--import-mode=importlib"]
        yield ["-m", "pytest", *options, *WINDOWS_TESTS], ""


def run(machine, arguments, form):
    command, variables = MACHINES[machine]()
    # There is no R for these machines, and under CI a test that needs one would fail.
    inherited = {name: value for name, value in os.environ.items() if name != "CI"}
    started = time.monotonic()
    # wine needs pipes. Its services keep them open for a few seconds after Python has ended.
    done = subprocess.run(
        [*command, *arguments],
        cwd=emulators.ROOT,
        env=inherited | variables | {"ODDPOINT_KERNELS": form},
        input=b"",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    print(f"== {machine} {form}: python {' '.join(arguments)} ({time.monotonic() - started:.0f} s)")
    print(done.stdout.decode(errors="replace"), flush=True)
    return done.returncode == 0


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    machines, own = arguments[:split] or list(MACHINES), arguments[split + 1 :]
    if set(machines) - set(MACHINES):
        sys.exit(__doc__)
    form = os.environ.get("ODDPOINT_KERNELS", "")
    for machine in machines:
        for check in [(own, form)] if own else checks(machine):
            if not run(machine, *check):
                sys.exit(f"Failed on {machine}.")


if __name__ == "__main__":
    main(sys.argv[1:])
