"""Whole screenings by method ``longstring``."""

from __future__ import annotations

from oddpoint.bridge.cases._screen import direct_case, screen_case, scripts

SCRIPTS = scripts("longstring")
_RUNS = "as.double(apply(d, 1, function(answers) max(rle(answers)$lengths)))"
_ANSWERS = "d <- as.data.frame(matrix(sample(3, 720, TRUE), 60)); d[7, ] <- 2"
_BLANKS = f"{_ANSWERS}; d[matrix(runif(720) < 0.15, 60)] <- NA; d[9, ] <- NA; d$g <- 1:2"

CASES = [
    direct_case("longstring", "runs", _ANSWERS, _RUNS, "score"),
    screen_case("longstring", "blanks", setup=_BLANKS, threshold=4),
    screen_case("longstring", "earlier", setup=f"{_BLANKS}; new <- d[60:31, ]", threshold=3),
]
