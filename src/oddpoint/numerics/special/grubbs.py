"""The null distributions of Grubbs's (1950) statistics, for a normal sample of n values."""

from __future__ import annotations

import functools
import math

import numpy as np

from oddpoint.numerics.arrays import Floats
from oddpoint.numerics.jit.kernels import select
from oddpoint.numerics.special.beta import fill_t_quantiles, fill_t_tails

#: The sample sizes for which the statistic of a pair is tabulated.
PAIR_SIZES = range(4, 31)

_PAIR_LEVELS = (0.01, 0.025, 0.05, 0.1, 0.15, 0.2, 0.4, 0.6, 0.8, 0.9, 0.95, 0.975, 0.99)
#: Its quantiles at those levels, times 100,000, as Lukasz Komsta's package outliers gives them.
#: For n = 11 at 0.8 it has 0.624 where simulation gives 0.643, which moves no p-value below 0.35.
_PAIR_QUANTILES = (
    (1, 20, 80, 310, 700, 1300, 5500, 13800, 28300, 39900, 48200, 54000, 58900),
    (350, 900, 1830, 3760, 5800, 7800, 16900, 27600, 41000, 50200, 57100, 63000, 68900),
    (1860, 3490, 5650, 9210, 12400, 15300, 25700, 36100, 47800, 56200, 62600, 67400, 72400),
    (4400, 7080, 10200, 14790, 18600, 21700, 32500, 42300, 53000, 60500, 65900, 70100, 74300),
    (7500, 11010, 14780, 19940, 23800, 27100, 37600, 46800, 56800, 63500, 68400, 72200, 76300),
    (10820, 14920, 19090, 24540, 28500, 31900, 42000, 50700, 59800, 65800, 70300, 73800, 77600),
    (14150, 18650, 23050, 28630, 32600, 35800, 45500, 53700, 62200, 67800, 72100, 75300, 78700),
    (17360, 22120, 26660, 32260, 36300, 39400, 48700, 56400, 62400, 69500, 73400, 76500, 79700),
    (20440, 25360, 29960, 35520, 39300, 42400, 51400, 58500, 66000, 70900, 74500, 77300, 80200),
    (23330, 28360, 32950, 38430, 42100, 45100, 53700, 60500, 67600, 72100, 75500, 78200, 80900),
    (26050, 31120, 35680, 41060, 44700, 47700, 55800, 62200, 68900, 73300, 76500, 78900, 81700),
    (28590, 33670, 38180, 43450, 46900, 49700, 57600, 63900, 70100, 74200, 77300, 79700, 82200),
    (30980, 36030, 40480, 45620, 49100, 51800, 59300, 65300, 71300, 75100, 78000, 80300, 82600),
    (33210, 38220, 42590, 47610, 51100, 53600, 60900, 66600, 72300, 76000, 78700, 80800, 83100),
    (35300, 40250, 44550, 49440, 52600, 55200, 62200, 67600, 73200, 76700, 79300, 81400, 83500),
    (37250, 42140, 46360, 51130, 54300, 56700, 63500, 68800, 74000, 77400, 79900, 81800, 83800),
    (39090, 43910, 48040, 52690, 55900, 58200, 64700, 69700, 74800, 78100, 80500, 82300, 84300),
    (40800, 45700, 49600, 54200, 57100, 59400, 65700, 70600, 75500, 78600, 81000, 82800, 84700),
    (42500, 47400, 51200, 55600, 58400, 60600, 66800, 71500, 76200, 79200, 81500, 83400, 85000),
    (44200, 48600, 52400, 56800, 59600, 61800, 67700, 72300, 76900, 79700, 81900, 83600, 85300),
    (45300, 50000, 53800, 58100, 60800, 62800, 68600, 73000, 77400, 80200, 82300, 84000, 85700),
    (46600, 51100, 54700, 58900, 61600, 63700, 69300, 73600, 77900, 80700, 82700, 84300, 86000),
    (48200, 52500, 56100, 60100, 62700, 64700, 70100, 74300, 78400, 81100, 83000, 84500, 86100),
    (49200, 53600, 57200, 61100, 63600, 65500, 70900, 74900, 78900, 81500, 83400, 84900, 86400),
    (50500, 54800, 58300, 62100, 64600, 66400, 71600, 75500, 79400, 81900, 83700, 85100, 86600),
    (51600, 55800, 59200, 62900, 65400, 67200, 72200, 76000, 79800, 82200, 84000, 85400, 86900),
    (52800, 56800, 60200, 63800, 66100, 67900, 72800, 76500, 80200, 82600, 84200, 85600, 87000),
)
_TAIL_SECONDS, _QUANTILE_SECONDS = 5e-5, 5e-4


def one_end_tail(g: float, n: int) -> float:
    """The chance that (largest − mean)/sd exceeds g: Bonferroni's bound n·P(T > t).

    R goes by way of the lower tails, so the error is about n·1e-16, and less than that is 0.
    """
    room = g * g * n - (n - 1) * (n - 1)
    if room >= 0:
        return 0.0
    below = _t_tail(math.sqrt(g * g * n * (2 - n) / room), n - 2, lower=True)
    return 1 - (1 - min(1.0, n * (1 - below)))


def both_ends_tail(g: float, n: int) -> float:
    """The chance that range/sd exceeds g: the bound of David, Hartley and Pearson (1954)."""
    room = 2 * (n - 1) - g * g
    if room <= 0:
        return 0.0
    return min(1.0, n * (n - 1) * _t_tail(math.sqrt((n - 2) * g * g / room), n - 2, lower=False))


def pair_tail(u: float, n: int) -> float:
    """The chance that the two largest values leave less than the share u of the squares.

    It lies on the cubic through four cells of the table, or beyond it on the line through two.
    """
    cells = np.array(_PAIR_QUANTILES[PAIR_SIZES.index(n)]) / 100_000
    last = len(cells) - 1
    if cells[0] < u < cells[last]:
        gaps = np.abs(cells - u)
        near = min(max(int(np.argmax(gaps <= np.sort(gaps)[1])), 1), last - 2)
        used = range(near - 1, near + 3)
    else:
        used = range(2) if u <= cells[0] else range(last - 1, last + 1)
    lagrange_terms = (
        _PAIR_LEVELS[i] * math.prod((u - cells[j]) / (cells[i] - cells[j]) for j in used if j != i)
        for i in used
    )
    return min(max(math.fsum(lagrange_terms), 0.0), 1.0)


def critical_deviates(sizes: Floats, alpha: float) -> Floats:
    """The two-sided critical value of max|x − mean|/sd for each sample size: Rosner's λ."""
    return _deviates(1 - alpha / 2 / sizes, sizes, lower=True)


def grubbs_critical(sizes: Floats, alpha: float) -> Floats:
    """The same as ``qgrubbs(1 - alpha / 2, n)`` has it: from the tail, which keeps more digits."""
    return _deviates((1 - (1 - alpha / 2)) / sizes, sizes, lower=False)


def _deviates(chances: Floats, sizes: Floats, *, lower: bool) -> Floats:
    pairs = zip(chances.tolist(), sizes.tolist(), strict=True)
    t = np.array([_t_quantile(p, n - 2, lower=lower) for p, n in pairs])
    # A level too small to subtract from 1 leaves the greatest value that the statistic can take.
    t = np.minimum(t, 1e100)
    return np.asarray(t * (sizes - 1) / np.sqrt((sizes - 2 + t * t) * sizes))


@functools.lru_cache(maxsize=4096)
def _t_quantile(chance: float, df: float, *, lower: bool) -> float:
    """Groups of one size ask for the same ones."""
    out = np.empty(1)
    select(fill_t_quantiles, _QUANTILE_SECONDS)(
        np.array([chance]), np.array([df]), lower, False, out
    )
    return out.item()


def _t_tail(t: float, df: int, *, lower: bool) -> float:
    out = np.empty(1)
    select(fill_t_tails, _TAIL_SECONDS)(np.array([t]), np.array([float(df)]), lower, False, out)
    return out.item()
