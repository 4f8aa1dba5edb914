"""Awkward 80-bit problems. Run this file on an x86 Linux machine to record the processor's answers.

An 80-bit number is held as the three parts of an ``Extended``, along an array's first axis.
"""

from pathlib import Path

import numpy as np

from oddpoint.numerics.moments.sum_kernels import PRODUCTS, RESIDUALS, SQUARES, VALUES
from oddpoint.numerics.moments.sums import column_pairs

RECORDING = Path(__file__).with_name("x87.npz")
HAS_X87 = np.finfo(np.longdouble).nmant == 63
TABLES = [(60, 1, 1), (60, 2, 2), (200, 3, 1), (40, 5, 2), (60, 2, 1)] * 4


def numbers(g, count, exponents):
    """Significands with few bits set, or few clear, often make ties and powers of two."""
    parts = []
    for exponent in exponents:
        bits = sum({1 << int(bit) for bit in g.integers(63, size=g.integers(4))})
        significand = [2**63 + bits, 2**64 - 1 - bits, 2**63 + int(g.integers(2**63))]
        value = significand[g.integers(3)] * int(g.choice([-1, 1]))
        parts.append((float(value), float(value - int(float(value))), exponent))
    return np.array(parts).T.reshape(3, count)


def operands(seed, count):
    g = np.random.default_rng(seed)
    exponents = g.choice([0, 0, 0, 336, -464, 960, -1086, -1137, 3000, -3000], count)
    gaps = g.integers(-70, 70, count) * g.integers(2, size=count)
    a, b = numbers(g, count, exponents), numbers(g, count, exponents + gaps)
    return a, b, g.integers(1, 2 ** g.integers(1, 38, count))


def awkward_column(g, n):
    """Values whose sums and products often land on, or just beside, ties and powers of two."""
    sign = g.choice([-1.0, 1.0], n) if g.random() < 0.6 else 1.0
    bits = 2.0 ** -g.choice(g.integers(0, 53, 4), (3, n))
    shapes = [
        g.normal(size=n),
        1 + bits[0] - bits[1] / 2,
        bits[2],
        g.integers(0, 9, n),
        1 - bits[0],
    ]
    scales = 2.0 ** -g.choice([0, 0, 0, *g.integers(0, 70, g.integers(3))], n)
    return sign * shapes[g.integers(len(shapes))] * scales


def table(seed, n, p, groups):
    """Rows, their codes, and each group's 80-bit means. Three tables in eight have extremes."""
    g = np.random.default_rng(seed)
    x = np.column_stack([awkward_column(g, n) for _ in range(p)])
    x[0] *= 2.0 ** g.choice([0, 0, 8, 20, 31])
    means = np.zeros((3, groups, p))
    means[0] = [awkward_column(g, p) * g.integers(0, 2, p) for _ in range(groups)]
    means[1] = np.spacing(means[0]) * g.choice([0, 1, 512, 1023]) / 2048 * (means[0] != 0)
    if seed % 8 in (2, 3):
        means[2] = g.choice([-600, -450, 450], p)
        x *= 2.0 ** means[2, 0]
    if seed % 8 == 2:
        means[:2] *= 2.0 ** means[2]
        means[2] = 0
    if seed % 8 == 4:
        x[0], means[:] = 2.0**505, 0
    return x, g.integers(groups, size=n), means


def _real(parts):
    return np.ldexp(parts[0].astype(np.longdouble) + parts[1], parts[2].astype(int))


def _parts(real):
    fraction, exponent = np.frexp(real)
    return np.array([fraction, fraction - fraction.astype(float), exponent], dtype=float)


def operations(a, b, counts):
    """The processor's a + b, b - a, a * b, a / b, b / count, sqrt(|a|), and b as a double."""
    a, b = _real(a), _real(b)
    with np.errstate(all="ignore"):
        results = [a + b, b - a, a * b, a / b, b / counts, np.sqrt(abs(a))]
        return np.array([*map(_parts, results)]), b.astype(float)


def running_sums(x, codes, means):
    """The processor's sums of each kind of term in turn, side by side: (3, groups, sums)."""
    i, j = column_pairs(x.shape[1])
    deviations = x - _real(means)[codes]
    squares = (x - _real(means).astype(float)[codes]) ** 2
    terms = {VALUES: x, RESIDUALS: deviations, SQUARES: squares}
    terms = np.hstack([*(terms | {PRODUCTS: deviations[:, i] * deviations[:, j]}).values()])
    own = [np.where(codes[:, None] == group, terms, 0) for group in range(means.shape[1])]
    return _parts(np.cumsum(own, axis=1)[:, -1])


if __name__ == "__main__":
    assert HAS_X87, "long double is not the 80-bit format here"
    given = operands(0, 500)
    arrays = {"operations": (*given, *operations(*given))}
    for seed, shape in enumerate(TABLES):
        given = table(seed, *shape)
        arrays[f"table{seed}"] = (*given, running_sums(*given))
    flat = {f"{name}.{k}": part for name, parts in arrays.items() for k, part in enumerate(parts)}
    np.savez_compressed(RECORDING, **flat)
