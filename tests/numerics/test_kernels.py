"""When kernels are compiled, and where they can run."""

import multiprocessing
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from oddpoint import r


def loads_numba(cache, job):
    """Whether a fresh process that runs ``job`` starts the compiler."""
    script = (
        f"import sys, numpy as np\nfrom oddpoint import r\n{job}\nprint('numba' in sys.modules)"
    )
    variables = os.environ | {"ODDPOINT_CACHE": str(cache), "ODDPOINT_KERNELS": ""}
    return subprocess.check_output([sys.executable, "-c", script], env=variables).strip() == b"True"


def test_a_small_table_needs_no_compiler_and_writes_nothing(tmp_path):
    job = (
        "x = np.random.default_rng(0).random((342, 4)); r.mahalanobis(x, r.col_means(x), r.cov(x))"
    )
    assert not loads_numba(tmp_path, job)
    assert not list(tmp_path.iterdir())


def test_a_middling_job_is_compiled_once_it_has_been_repeated(tmp_path):
    job = """if True:
        from oddpoint.numerics.jit.kernels import select
        from oddpoint.numerics.special.exp_log import two_to
        select(two_to, 1.2)(3)
    """
    runs = (loads_numba(tmp_path, job) for _ in range(8))
    assert not next(runs)
    assert any(runs)
    assert next(runs)


def test_a_job_that_is_as_quick_as_starting_numba_is_never_compiled(tmp_path):
    job = """if True:
        from oddpoint.numerics.jit.kernels import select
        from oddpoint.numerics.special.exp_log import two_to
        from oddpoint.numerics.moments.vectors import sum_in_order
        select(two_to, 0.4), select(sum_in_order, 0.4)
    """
    assert not loads_numba(tmp_path, job)
    assert not list(tmp_path.iterdir())


def distances(seed):
    x = np.random.default_rng(seed).normal(size=(100_000, 9))
    return r.mahalanobis(x, r.col_means(x), r.cov(x))


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this platform cannot fork")
@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_threads_and_forked_workers_agree_with_one_caller():
    expected = [distances(seed) for seed in range(4)]
    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal(list(pool.map(distances, range(4))), expected)
    worker = multiprocessing.get_context("fork").Process(
        target=lambda: np.testing.assert_array_equal(distances(0), expected[0]), daemon=True
    )
    worker.start()
    worker.join(60)
    assert worker.exitcode == 0
