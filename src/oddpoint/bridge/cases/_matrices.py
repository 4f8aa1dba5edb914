"""Tables that the cases for moments and distances share, as R expressions."""

REAL = {
    "airquality": "airquality[1:4]",
    "iris": "iris[1:4]",
    "longley": "longley",
    "penguins": "penguins()[measurements]",
    "stackloss": "stackloss",
}

AWKWARD = {
    "seeded": "seeded_example()",
    "missing": 'input("maha_missing")',
    "constant": 'input("maha_constant")',
    "one-row": "rbind(c(1, 2))",
    "nan-and-inf": "cbind(c(1, 2, 4, 7), c(2, NaN, 1, 0), c(1, Inf, 2, 3), c(5, 1, NA, 2))",
    "inf-beside-na": "cbind(c(1, Inf, 4, 7), c(2, NA, 1, 0))",
    "offset": "correlated(30, 2) + 1e9",
    "mixed-scales": "correlated(12, 3) * 10^sample(-15:15, 36, TRUE)",
    "huge": "cbind(runif(7) * 1.7e308, rnorm(7) * 1e200, rnorm(7) * 1e-200)",
    "subnormal": "cbind(rnorm(9) * 1e-310, rnorm(9) * 1e-155, rnorm(9))",
}
