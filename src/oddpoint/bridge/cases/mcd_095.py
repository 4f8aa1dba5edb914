"""The reweighting of robustbase before 0.99, which flags other rows."""

from __future__ import annotations

from oddpoint.bridge.cases._mcd import REAL_DATA, stages_case

SCRIPTS = ["mcd"]

CASES = [
    *(
        stages_case(f"0.95-{name}", REAL_DATA[name], old=True)
        for name in ("hbk", "stars", "stackloss", "milk", "bushfire", "clean")
    ),
    stages_case("0.95-alpha", REAL_DATA["hbk"], old=True, alpha=0.75),
    stages_case("0.95-classical", REAL_DATA["hbk"], old=True, alpha=1),
    stages_case("0.95-deterministic", REAL_DATA["hbk"], old=True, nsamp="deterministic"),
    stages_case("0.95-one-column", "x <- as.vector(rivers)", old=True),
    stages_case("0.95-in-groups", "x <- contaminated(610, 2)", old=True),
    stages_case("0.95-exact-fit", 'x <- input("mcd_exact_fit")', old=True),
]
