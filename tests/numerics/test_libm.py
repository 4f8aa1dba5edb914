"""The elementary functions have the reference's bits, and nothing calls the host's."""

import ast
import os
import re
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import inf, nan
from numpy.testing import assert_array_equal

import oddpoint
from oddpoint import r
from oddpoint.bridge.c_library import PROBES, digest
from oddpoint.numerics.jit.primitives import emulated_fma, fma
from oddpoint.numerics.special import libm, libm_arrays

LEAST, LARGEST = 5e-324, sys.float_info.max
#: Arguments, and then the reference's result.
SPECIAL = {
    "exp": [
        *[(nan, nan), (inf, inf), (-inf, 0.0), (-0.0, 1.0), (1e-300, 1.0), (1024, inf)],
        *[(709.782712893384, 1.7976931348622732e308), (709.7827128933841, inf)],
        *[(-745.1332191019411, LEAST), (-745.1332191019412, 0.0), (-720, 2.0322308024e-313)],
    ],
    "log": [
        *[(nan, nan), (inf, inf), (-inf, nan), (-1, nan), (0.0, -inf), (-0.0, -inf), (1, 0.0)],
        *[(LEAST, -744.4400719213812), (LARGEST, 709.782712893384)],
    ],
    "log10": [
        *[(nan, nan), (inf, inf), (-1, nan), (-0.0, -inf), (1, 0.0), (1000, 3.0), (1e-5, -5.0)],
        (LEAST, -323.3062153431158),
    ],
    "log1p": [
        *[(nan, nan), (inf, inf), (-2, nan), (-1, -inf), (-0.0, -0.0), (LEAST, LEAST)],
        *[(1, 0.6931471805599453), (LARGEST, 709.782712893384)],
    ],
    "expm1": [
        *[(nan, nan), (inf, inf), (-inf, -1.0), (-0.0, -0.0), (LEAST, LEAST), (-40, -1.0)],
        *[(709.782712893384, 1.7976931348622732e308), (709.7827128933841, inf)],
    ],
    "pow": [
        *[(nan, 0, 1.0), (1, nan, 1.0), (nan, 1, nan), (2, nan, nan), (-1, inf, 1.0)],
        *[(-2, 0.5, nan), (-2, 3, -8.0), (-2, -2, 0.25), (-1, 1e300, 1.0), (-1, 3, -1.0)],
        *[(-0.0, 3, -0.0), (-0.0, -3, -inf), (-0.0, 0.5, 0.0), (-inf, 3, -inf), (-inf, -0.5, 0.0)],
        *[(0.5, inf, 0.0), (0.5, -inf, inf), (2, 1e308, inf), (2, 1024, inf), (2, -1074, LEAST)],
        *[(-2, -1077, -0.0), (LEAST, 0.5, 2.0**-537), (3, LEAST, 1.0)],
    ],
}


def spelled(values):
    return [repr(float(value)) for value in values]


@pytest.mark.parametrize("name", SPECIAL)
def test_special_values(name, kernel_form):
    *arguments, expected = np.array(SPECIAL[name] * 10).T
    assert spelled(getattr(libm_arrays, name)(*arguments)) == spelled(expected)
    assert spelled(map(getattr(libm, name), *arguments)) == spelled(expected)


def test_the_probe_of_c_libraries_gets_the_references_bits(kernel_form):
    x = np.arange(1, 30001) / 4099
    ours = [getattr(libm_arrays, name)(x) for name in ("exp", "log", "log10", "log1p", "expm1")]
    ours += [libm_arrays.pow(x, 0.3), r.pchisq(20, 4 + x)]
    assert dict(zip(PROBES, map(digest, ours), strict=True)) == PROBES


def test_a_processor_without_fma_gets_the_same_bits():
    script = """if True:
        import numpy as np
        from oddpoint.bridge.c_library import digest
        from oddpoint.numerics.special.libm_arrays import log10, pow
        x = np.arange(1, 30001) / 4099
        print(digest(log10(x)), digest(pow(x, 0.3)))
    """
    variables = {
        "NUMBA_CPU_NAME": "generic",
        "ODDPOINT_KERNELS": "compile",
        "GLIBC_TUNABLES": "glibc.cpu.hwcaps=-FMA,-FMA4,-AVX2",
    }
    found = subprocess.check_output([sys.executable, "-c", script], env=os.environ | variables)
    assert found.decode().split() == [PROBES["log10(x)"], PROBES["x^0.3"]]


@settings(max_examples=5)
@given(st.integers(0, 2**32).map(np.random.default_rng))
def test_the_whole_range_has_rs_bits(live_r, kernel_form, rng):
    ranges = [rng.uniform(-760, 760, 300), rng.uniform(-45, 45, 300), rng.normal(1, 0.05, 300)]
    near_powers = 2.0 ** rng.integers(-3, 60, 300) * rng.normal(1, 1e-7, 300) - 1
    sizes = 10 ** np.append(rng.uniform(-323, 308, 300), rng.uniform(-20, 1, 300))
    x = np.concatenate([*ranges, near_powers, sizes, -sizes])
    for name in ("exp", "log", "log10", "log1p", "expm1"):
        expected = live_r(f"suppressWarnings({name}(x))", x=x)
        assert_array_equal(getattr(libm_arrays, name)(x), expected)
        assert_array_equal([getattr(libm, name)(value) for value in x[::7]], expected[::7])
    y = rng.uniform(-760, 760, len(x)) / np.log(abs(x))
    assert_array_equal(libm_arrays.pow(abs(x), y), live_r("abs(x)^y", x=x, y=y))


def test_arrays_keep_their_shape():
    x = np.arange(1.0, 121).reshape(10, 12).T
    assert_array_equal(libm_arrays.pow(x, np.arange(10) % 3), x ** (np.arange(10) % 3))
    assert (libm_arrays.log(1).shape, libm_arrays.exp([]).shape) == ((), (0,))


def test_fma_rounds_once_even_beside_a_tie():
    rng = np.random.default_rng(1)
    a, b = (1 + rng.integers(-9, 9, 4000) * 2.0 ** -rng.integers(25, 53, 4000) for _ in "ab")
    c = rng.integers(-9, 9, 4000) * 2.0 ** rng.choice([-110, -53, 0, 1, 51, 52, 53], 4000)
    triples = np.array([a, b, c]).T.tolist()
    exact = [float(Fraction(a) * Fraction(b) + Fraction(c)) for a, b, c in triples]
    assert (a * b + c != exact).sum() > 100
    assert fma(a, b, c).tolist() == exact
    assert [fma(*triple) for triple in triples] == exact
    assert [emulated_fma(*triple) for triple in triples] == exact


HOSTS = {
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "logaddexp", "pow", "power", "cbrt"),
    *("float_power", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma", "lgamma"),
    *("logspace", "geomspace", "asin", "acos", "atan", "atan2", "atanh", "arctan", "arctanh"),
}
#: What has no counterpart in R: the flags expected by chance, a limit, and the digits to print.
UNPROMISED = re.compile(r"\w*chance\w*|is_out_of_range|beside").fullmatch


def host_calls(node):
    """Uses of the C library, but for the estimates of time that are passed to `select`."""
    match node:
        case ast.Call(ast.Name("select")):
            return
        case ast.FunctionDef(name) if UNPROMISED(name):
            return
        case ast.Attribute(ast.Name("math" | "np"), name) if name in HOSTS:
            yield node
        case ast.ImportFrom("math" | "numpy", names) if HOSTS & {name.name for name in names}:
            yield node
        # Squares, and whole powers of two, are left: arrays and whole numbers take them exactly.
        case ast.BinOp(left, ast.Pow(), right) if not (
            ast.unparse(right) == "2" or ast.unparse(left) in ("2", "2.0", "4.0", "Fraction(2)")
        ) and not (ast.unparse(left).isdigit() and ast.unparse(right).isdigit()):
            yield node
    for child in ast.iter_child_nodes(node):
        yield from host_calls(child)


def test_no_ported_number_comes_from_the_hosts_c_library():
    planted = "math.log(x) + np.exp(x) + x**0.3 + x**2 + 2.0**-52 + select(f, math.log2(n))"
    assert len(list(host_calls(ast.parse(planted)))) == 3
    package = Path(oddpoint.__file__).parent
    found = [
        f"{path.relative_to(package)}:{node.lineno}: {ast.unparse(node)}"
        for folder in ("numerics", "r", "tables", "rules")
        for path in (package / folder).rglob("*.py")
        if not UNPROMISED(path.stem)
        for source in [path.read_text(encoding="utf-8")]
        for node in host_calls(ast.parse(source))
        if not source.splitlines()[node.lineno - 1].endswith("# No bits promised.")
    ]
    assert not found, "\n".join(["Use numerics.special.libm or libm_arrays:", *found])
