"""The stream of ``set.seed``. Each case ends with one more uniform, to check what was used."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from oddpoint import r
from oddpoint.bridge.case import Case

_KINDS = ("Rejection", "Rounding")
_INF, _NA = np.inf, np.nan
_WEIGHTS = "few <- round(runif(30), 1); many <- round(runif(400), 1)"


def _case(
    name: str,
    call: str,
    draw: Callable[..., Any],
    *,
    seed: Any = 123,
    kind: str = "Rejection",
    weights: str | None = None,
    error: str | None = None,
) -> Case:
    method = call.partition("(")[0]

    def python(few: Any, many: Any) -> list[Any]:
        rng = r.Rng(seed, kind)
        given = [{"few": few, "many": many}[weights]] if weights else []
        return [draw(rng, *given), rng.runif(1)]

    return Case(
        f"{method}-{name}",
        f"Rng.{method}",
        _WEIGHTS,
        f"draws_after({seed!r}, {call}, {kind!r})",
        python,
        error=error,
    )


def _seeded_example() -> Any:
    rng = r.Rng(123)
    x = rng.runif(120, 5.5, 8.5)
    return np.column_stack([np.append(x, 7), np.append(14 * x - 20 + rng.rnorm(120), 95)])


def _from_seeds_file(call: str, draw: Callable[[r.Rng], Any], kind: str = "Rejection") -> Case:
    method = call.partition("(")[0]
    return Case(
        f"{method}-seeds-file-{kind}",
        f"Rng.{method}",
        'seeds <- input("seeds")$seed',
        f"lapply(seeds, function(seed) draws_after(seed, {call}, {kind!r})[[1]])",
        lambda seeds: [draw(r.Rng(seed, kind)) for seed in seeds],
    )


def _sample(n: float, size: int, replace: bool, kind: str) -> Case:
    return _case(
        f"{size}-of-{n}{'-replaced' * replace}-{kind}",
        f"sample({n}, {size}, {str(replace).upper()})",
        lambda rng: rng.sample(n, size, replace),
        kind=kind,
    )


def _weighted(weights: str, size: int, replace: bool, kind: str) -> Case:
    return _case(
        f"{size}-by-{weights}-weights{'-replaced' * replace}-{kind}",
        f"sample(length({weights}), {size}, {str(replace).upper()}, {weights})",
        lambda rng, prob: rng.sample(len(prob), size, replace, prob),
        kind=kind,
        weights=weights,
    )


def _drawn(method: str, count: int, *parameters: Any) -> Case:
    vectors = [
        f"as.numeric(c({', '.join(map(str, values))}))".replace("inf", "Inf").replace("nan", "NA")
        for values in parameters
    ]
    return _case(
        f"{count}-with-{'-and-'.join(','.join(map(str, values)) for values in parameters)}",
        f"{method}({count}, {', '.join(vectors)})",
        lambda rng: getattr(rng, method)(count, *parameters),
    )


CASES = [
    Case("rnorm-seeded-example", "Rng.rnorm", "", "seeded_example()", _seeded_example),
    _from_seeds_file("runif(3)", lambda rng: rng.runif(3)),
    _from_seeds_file("rnorm(3)", lambda rng: rng.rnorm(3)),
    *(_from_seeds_file("sample(10, 5)", lambda rng: rng.sample(10, 5), kind) for kind in _KINDS),
    *(
        _case(f"seed-{seed!r}", "runif(3)", lambda rng: rng.runif(3), seed=seed)
        for seed in (0, -5, 1.9, -1.9, "123", 2**31 - 1, 1 - 2**31)
    ),
    *(
        _case(f"seed-{seed!r}", "runif(1)", lambda rng: rng.runif(1), seed=seed, error="valid")
        for seed in (2**31, -(2**31), "NA")
    ),
    _case("long", "runif(1500, -2, 7)", lambda rng: rng.runif(1500, -2, 7)),
    _case("none", "runif(0)", lambda rng: rng.runif(0)),
    _case("fraction", "runif(2.9)", lambda rng: rng.runif(2.9)),
    _case("vector-n", "runif(c(7, 7, 7))", lambda rng: rng.runif([7, 7, 7])),
    _case("no-limits", "runif(2, numeric())", lambda rng: rng.runif(2, [])),
    _case(
        "recycled-limits",
        "runif(20, c(1, 3, NA, -Inf, 2), c(1, 4, Inf, 2))",
        lambda rng: rng.runif(20, [1, 3, _NA, -_INF, 2], [1, 4, _INF, 2]),
    ),
    _case("negative-n", "runif(-1)", lambda rng: rng.runif(-1), error="invalid arguments"),
    _case("long", "rnorm(3000, 1, 3)", lambda rng: rng.rnorm(3000, 1, 3)),
    _case("no-spread", "rnorm(3, 2, 0)", lambda rng: rng.rnorm(3, 2, 0)),
    _case(
        "recycled-parameters",
        "rnorm(20, c(1, Inf, NA, 2), c(1, 0, -1, Inf, 2))",
        lambda rng: rng.rnorm(20, [1, _INF, _NA, 2], [1, 0, -1, _INF, 2]),
    ),
    _drawn("rexp", 400, [3]),
    _drawn("rlnorm", 400, [1], [0.7]),
    *(_drawn("rchisq", 400, [df]) for df in (1, 3, 40.5)),
    *(_drawn("rt", 400, [df]) for df in (0.5, 5)),
    *(_drawn("rgamma", 400, [a], [3]) for a in (1e-5, 0.5, 1, 2, 3.686, 3.7, 13.022, 50, 1e15)),
    _drawn("rexp", 12, [1, 0, -1, _INF, -_INF, _NA]),
    _drawn("rgamma", 42, [2, 0, -1, _INF, _NA, 0.3, 5], [1, 0, -1, _INF, _NA, 2]),
    _drawn("rchisq", 12, [2, 0, -1, _INF, _NA, 1]),
    _drawn("rt", 12, [2, 0, -1, _INF, _NA, 1e-5]),
    _drawn("rlnorm", 20, [1, _INF, _NA, -_INF], [1, 0, -1, _INF, 2]),
    _drawn("rgamma", 0, [2]),
    _drawn("rgamma", 2, []),
    _case("scale", "rgamma(50, 2, scale = 0.3)", lambda rng: rng.rgamma(50, 2, scale=0.3)),
    _case(
        "rate-and-scale",
        "rgamma(1, 2, 3, 4)",
        lambda rng: rng.rgamma(1, 2, 3, scale=4),
        error="not both",
    ),
    _case("missing-n", "rnorm(NA)", lambda rng: rng.rnorm(_NA), error="invalid arguments"),
    *(
        _sample(n, size, replace, kind)
        for kind in _KINDS
        for n, size, replace in (
            *((n, size, False) for n, size in ((1, 1), (10, 0), (10, 10), (5.5, 5), (300, 300))),
            *((n, 60, False) for n in (32_768, 32_790, 65_550, 10**7, 10**7 + 1, 3 * 10**9)),
            *((n, 20, True) for n in (2**48 + 1, 2**49 + 1, 2**49 + 2, 2**51 + 5, 2**51 + 6)),
            *((n, 60, True) for n in (1, 6, 32_768, 32_769, 2**31 - 1, 2**31, 4 * 10**15)),
        )
    ),
    _case(
        "repeats-redrawn",
        "sample(1e7 + 1, 20000)[19951:20000]",
        lambda rng: rng.sample(1e7 + 1, 20_000)[-50:],
    ),
    *(
        _weighted(weights, size, replace, kind)
        for kind in _KINDS
        for weights in ("few", "many")
        for size, replace in ((1, False), (25, False), (200, True))
    ),
    _case(
        "equal-weights",
        "sample(9, prob = rep(1, 9))",
        lambda rng: rng.sample(9, prob=np.ones(9)),
    ),
    _case("text", "sample(letters[1:5])", lambda rng: rng.sample(list("abcde"))),
    _case("values", "sample(c(2.5, NA, 7))", lambda rng: rng.sample([2.5, _NA, 7])),
    _case("below-one", "sample(0.5)", lambda rng: rng.sample(0.5)),
    _case("empty", "sample(numeric())", lambda rng: rng.sample([])),
    _case("matrix", "sample(matrix(1:4, 2))", lambda rng: rng.sample([[1, 3], [2, 4]])),
    _case("too-many", "sample(3, 4)", lambda rng: rng.sample(3, 4), error="larger than"),
    _case("negative-size", "sample(3, -1)", lambda rng: rng.sample(3, -1), error="invalid"),
    _case(
        "from-nothing",
        "sample(numeric(), 1, TRUE)",
        lambda rng: rng.sample([], 1, True),
        error="invalid first",
    ),
    *(
        _case(
            name,
            f"sample(3, 2, prob = c({prob}))",
            lambda rng, weights=weights: rng.sample(3, 2, prob=weights),
            error=error,
        )
        for name, prob, weights, error in (
            ("weights-too-few", "1, 1", [1, 1], "incorrect number"),
            ("weight-negative", "1, -1, 1", [1, -1, 1], "negative probability"),
            ("weight-missing", "1, NA, 1", [1, _NA, 1], "NA in probability"),
            ("weights-zero", "1, 0, 0", [1, 0, 0], "too few positive"),
        )
    ),
]
