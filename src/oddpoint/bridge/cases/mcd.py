"""FAST-MCD and the one-column MCD against ``robustbase::covMcd``, stage by stage."""

from __future__ import annotations

from oddpoint import r
from oddpoint.bridge.case import Case
from oddpoint.bridge.cases._mcd import REAL_DATA, stages_case

_HBK = REAL_DATA["hbk"]
_LIKERT = "x <- pmin(pmax(round(3 + 0.8 * correlated({}, {})), 1), 5)"

#: Sizes on both sides of each change of method: enumerated starts, tabulated factors, the
#: thresholds of singularity, and two, three and five groups.
_SIZES = [
    *((n, p) for p, last in ((2, 22), (3, 17), (4, 15), (5, 14)) for n in (last, last + 1)),
    *[(4, 2), (6, 2), (7, 2), (10, 3), (11, 3), (12, 6), (20, 9), (40, 8), (45, 20)],
    *[(599, 2), (600, 2), (902, 2), (1510, 2)],
]

CASES = [
    *(
        stages_case(f"{name}-seed{seed}", setup, seed)
        for name, setup in REAL_DATA.items()
        for seed in (1, 2027)
    ),
    *(stages_case(f"n{n}-p{p}", f"x <- contaminated({n}, {p})") for n, p in _SIZES),
    *(stages_case(f"alpha{alpha}", _HBK, alpha=alpha) for alpha in (0.6, 0.75, 0.875, 0.95, 1)),
    *(stages_case(f"nsamp{count}", REAL_DATA["milk"], nsamp=count) for count in (1, 12, 2500)),
    stages_case("nsamp-exact", REAL_DATA["stackloss"], nsamp="exact"),
    stages_case("nsamp-best-enumerates", REAL_DATA["stars"], nsamp="best"),
    stages_case("nsamp-best-draws", "x <- contaminated(24, 5)", nsamp="best"),
    stages_case("nsamp-best-in-groups", "x <- contaminated(600, 2)", nsamp="best"),
    stages_case("uncorrected", _HBK, use_correction=False),
    stages_case("all-rows-kept", "x <- matrix(runif(60), 30)", alpha=0.9),
    stages_case("incomplete", "x <- correlated(40, 3); x[c(2, 45, 99)] <- c(NA, Inf, NaN)"),
    stages_case("iris", "x <- iris[1:4]"),
    stages_case("repeated-rows", "x <- correlated(20, 3)[sample(20, 70, TRUE), ]"),
    *(stages_case(f"likert-seed{seed}", _LIKERT.format(49, 2), seed) for seed in range(1, 5)),
    stages_case("likert-in-groups", _LIKERT.format(640, 3)),
    stages_case("one-column", "x <- contaminated(41, 1)"),
    stages_case("one-column-vector", "x <- c(1, 2, 4)"),
    stages_case("one-column-tied-runs", "x <- 1:12 / 2"),
    stages_case("one-column-rounded", "x <- faithful$eruptions", alpha=0.75),
    stages_case("one-column-incomplete", "x <- as.double(airquality$Ozone)"),
    stages_case("one-column-classical", "x <- as.vector(rivers)", alpha=1),
    *(
        Case(
            f"cov_mcd-refuses-{name}",
            "cov_mcd",
            setup,
            "robustbase::covMcd(x, alpha = alpha, nsamp = nsamp)",
            lambda x, alpha, nsamp: r.cov_mcd(x, alpha=alpha.item(), nsamp=nsamp.item()),
            error=error,
        )
        for name, setup, error in [
            ("p-plus-1-rows", "x <- correlated(4, 3); alpha <- 0.5; nsamp <- 500", "too small"),
            ("p-rows", "x <- correlated(3, 3); alpha <- 0.5; nsamp <- 500", "n <= p"),
            ("alpha-above-1", "x <- correlated(20, 2); alpha <- 1.2; nsamp <- 500", "alpha|h >"),
            ("no-starts", "x <- correlated(30, 2); alpha <- 0.5; nsamp <- 0", "Invalid number"),
        ]
    ),
]
