"""Show that the bits do not move with the threads, OpenBLAS's kernel, the CPU or the C library.

python tools/check_bits.py

Under each setting a child process judges the whole registry with compiled kernels, and hashes
results on inputs large enough to be split over threads and vectorised. It is written for x86-64.
"""

import hashlib
import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import threadpoolctl

import oddpoint as op
from oddpoint import r
from oddpoint.bridge import registry, validation
from oddpoint.numerics.jit import processor
from oddpoint.numerics.jit.threads import thread_count

METHODS = ["mahalanobis", "mcd", "lof", "tukey", "adjbox", "mad", "zscore"]
SETTINGS = [
    {},
    {"ODDPOINT_THREADS": "1"},
    {"ODDPOINT_THREADS": "7"},
    {"OPENBLAS_CORETYPE": "Nehalem"},
    {"OPENBLAS_CORETYPE": "Sandybridge", "OPENBLAS_NUM_THREADS": "1"},
    # Neither has FMA: the first has 128-bit vectors, and the second 256-bit ones.
    {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
    {"NUMBA_CPU_NAME": "sandybridge", "NUMBA_CPU_FEATURES": ""},
    # Another `exp` and `log` in the C library.
    {"GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2"},
]


def results():
    """Names and arrays, from inputs that are made without the BLAS."""
    rng = r.Rng(1)
    for n, p in [(400_003, 2), (200_003, 10), (20_003, 50)]:
        x = (rng.rnorm(n * p).reshape(n, p) + rng.rnorm(n)[:, None]) * (1 + np.arange(p)) + 100
        center, cov = r.col_means(x), r.cov(x)
        yield f"moments {n} x {p}", [center, cov, r.cor(x), r.scale(x), r.solve(cov)]
        yield f"mahalanobis {n} x {p}", [r.mahalanobis(x, center, cov)]
    values = rng.rnorm(1_000_003)
    yield "vector", [r.mean(values), r.sd(values), r.mad(values), r.quantile(values)]
    yield "robust", [r.boxplot_stats(values).out, r.mc(values[:50_000]), r.qn(values[:50_000])]
    levels = rng.runif(100_003)
    yield "chi-square", [r.qchisq(levels, 4), r.pchisq(30 * levels, 7), r.qnorm(levels)]
    table = pd.DataFrame(values[:400_000].reshape(-1, 4), columns=list("abcd"))
    fit = r.cov_mcd(table, rng=rng)
    yield "cov_mcd", [fit.center, fit.cov, fit.mah, fit.best]
    yield "lof", [r.lof(table.round(1), min_pts=10)]
    groups = rng.sample(20, len(table), replace=True)
    for method in METHODS:
        yield f"screen({method})", [op.screen(table, by=groups, method=method).table.score]


def digest(arrays):
    return hashlib.sha256(b"".join(np.asarray(a, float).tobytes() for a in arrays)).hexdigest()


def measure():
    run = validation.against_recordings(registry.topics())
    blas = {pool.get("architecture") for pool in threadpoolctl.threadpool_info()} - {None}
    return {
        "used": f"{thread_count()} threads, OpenBLAS {'/'.join(sorted(blas))}, {processor.NAME}",
        "failures": [*run.problems, *(outcome.case.id for outcome in run.failed)],
        "digests": {name: digest(arrays) for name, arrays in results()},
    }


def main():
    first, status = None, 0
    for setting in SETTINGS:
        variables = os.environ | {"ODDPOINT_KERNELS": "compile"} | setting
        child = [sys.executable, __file__, "measure"]
        found = json.loads(subprocess.check_output(child, env=variables))
        first = first or found["digests"]
        moved = [name for name in first if found["digests"][name] != first[name]]
        faults = ", ".join([*moved, *found["failures"]])
        print(f"{found['used']}: {f'DIFFERENT in {faults}' if faults else 'the same'}", flush=True)
        status |= bool(faults)
    return status


if __name__ == "__main__":
    if sys.argv[1:] == ["measure"]:
        print(json.dumps(measure()))
    else:
        sys.exit(main())
