"""Check R's bits, and the files and commands, on other machines than this one.

python tools/check_platforms.py [windows] [arm] [no-fma]
python tools/check_platforms.py windows -- -m pytest tests/cli

`no-fma` is this machine with the FMA paths of glibc, NumPy, OpenBLAS and numba off. What follows
`--` is given to that machine's Python in place of the usual checks.
"""

import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import emulators
import numpy as np

VALIDATE = ["-W", "error::RuntimeWarning", "-m", "oddpoint", "validate"]
#: Compiling is slow under emulation. These topics compile exp, log and their FMA, the SIMD sums
#: and the order statistics.
COMPILED_TOPICS = ["screen_zscore", "screen_adjbox"]
PYTEST = ["-m", "pytest", "-q", "-p", "no:cacheprovider", "-o", "addopts=--import-mode=importlib"]
WINDOWS_TESTS = ["tests/files", "tests/review", "tests/cli", "tests/bridge/test_find_r.py"]
#: The cases, the values and the share with R's bits, in a row of the validation's table.
IDENTICAL_ROW = re.compile(r"^\S.*?  identical +([\d,]+) +([\d,]+) +(\S+)", re.MULTILINE)


def without_fma():
    return [sys.executable], {
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
        "NUMBA_CPU_NAME": "generic",
        "NPY_DISABLE_CPU_FEATURES": " ".join(np.show_config("dicts")["SIMD Extensions"]["found"]),
        "OPENBLAS_CORETYPE": "Nehalem",
        "ODDPOINT_CACHE": str(emulators.HOME / "no-fma"),
    }


MACHINES = {"arm": emulators.arm, "windows": emulators.windows, "no-fma": without_fma}


def checks(machines):
    """Each machine, the arguments for its Python, and the kernels' form; the longest first."""
    yield from ((machine, VALIDATE, "") for machine in machines if machine == "arm")
    yield from (
        (machine, PYTEST + WINDOWS_TESTS, "") for machine in machines if machine == "windows"
    )
    yield from ((machine, VALIDATE, "") for machine in machines if machine != "arm")
    yield from ((machine, VALIDATE + COMPILED_TOPICS, "compile") for machine in machines)


def identical_tier(output):
    """A sentence on the identical tier, if every value of it has R's bits."""
    rows = IDENTICAL_ROW.findall(output.replace(",", ""))
    if not rows or any(share != "100%" for _, values, share in rows if values != "0"):
        return ""
    cases, values = (sum(int(row[column]) for row in rows) for column in (0, 1))
    return f"The identical tier has 100% of R's bits: {values:,} values in {cases:,} cases."


def run(machine, arguments, form):
    command, variables = MACHINES[machine]()
    # There is no R for these machines, and under CI a test that needs one would fail.
    dropped = ("CI", "PYTHONDONTWRITEBYTECODE")
    inherited = {name: value for name, value in os.environ.items() if name not in dropped}
    started = time.monotonic()
    # wine needs pipes. Its services keep them open for a few seconds after Python has ended.
    done = subprocess.run(
        [*command, *arguments],
        cwd=emulators.ROOT,
        env=inherited | variables | {"ODDPOINT_KERNELS": form, "OPENBLAS_NUM_THREADS": "1"},
        input=b"",
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    output, passed = done.stdout.decode(errors="replace"), done.returncode == 0
    if passed and arguments[: len(VALIDATE)] == VALIDATE:
        if passed := identical_tier(output):
            output = "\n".join([*re.findall(r".* cases pass .*", output), passed])
        else:
            output += "\nThe identical tier does NOT have 100% of R's bits."
    title = f"{machine}{form and f' ({form})'}: python {' '.join(arguments)}"
    print(f"== {title} ({time.monotonic() - started:.0f} s)\n{output}\n", flush=True)
    return "" if passed else title


def main(arguments):
    split = arguments.index("--") if "--" in arguments else len(arguments)
    machines, own = arguments[:split] or list(MACHINES), arguments[split + 1 :]
    if set(machines) - set(MACHINES):
        sys.exit(__doc__)
    form = os.environ.get("ODDPOINT_KERNELS", "")
    jobs = [(machine, own, form) for machine in machines] if own else checks(machines)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(lambda machine: MACHINES[machine](), set(machines)))
        failed = list(filter(None, pool.map(lambda job: run(*job), jobs)))
    if failed:
        sys.exit("\n".join(["Failed:", *failed]))


if __name__ == "__main__":
    main(sys.argv[1:])
