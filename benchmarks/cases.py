"""What is measured, set by set."""

from dataclasses import replace
from functools import partial
from itertools import product

from benchmarks import ours, peers
from benchmarks.case import Case, command, first_run, size
from benchmarks.data import Data
from benchmarks.measure import Call, Process, RCall
from benchmarks.rules import commands, rules, scaling


def _distances(data: Data, remark: str = "") -> Case:
    others = [
        RCall("R", peers.R_DISTANCES),
        Call("NumPy", peers.numpy_distances, 1e-9 if data.dtype == "float64" else None),
        Call("tuned NumPy", peers.tuned_distances),
        Call("scikit-learn", peers.sklearn_distances, 1e-9 if data.dtype == "float64" else None),
    ]
    title = f"Mean, covariance and distances, {size(data)}{remark}"
    return Case(title, data, Call("", ours.distances), others)


def _boxplot(data: Data) -> Case:
    # Matplotlib's quartiles are not the hinges, so a short column may get other whiskers.
    others = [RCall("R", peers.R_BOXPLOT, 0), Call("Matplotlib", peers.matplotlib_boxplot, None)]
    return Case(f"Boxplot statistics, {size(data)}", data, Call("", ours.boxplot), others)


def _mcd(data: Data, remark: str = "") -> Case:
    others = [RCall("R", peers.R_MCD), Call("scikit-learn", peers.sklearn_mcd, None)]
    return Case(f"MCD, {size(data)}{remark}", data, Call("", ours.mcd), others)


def _grouped_mcd(data: Data) -> Case:
    title = f"MCD through `screen`, {size(data)}"
    own = Call("", partial(ours.scores, method="mcd"))
    return Case(title, data, own, [RCall("R", peers.R_GROUPED_MCD)])


def _lof(data: Data) -> Case:
    others = [Call("scikit-learn", peers.sklearn_lof, 1e-6)]
    others += [RCall("R", peers.R_LOF)] * (data.columns <= 20)  # Beyond that it takes minutes.
    return Case(f"LOF, {size(data)}, 20 neighbours", data, Call("", ours.lof), others)


_SCREEN = Call("", ours.flags)


def _flags(method: str) -> Call:
    return Call("", partial(ours.flags, method=method))


def _grouped_tukey(data: Data) -> Case:
    others = [
        RCall("R", peers.R_GROUPED_TUKEY, 0),
        Call("pandas", peers.pandas_tukey, 0),
        Call("Polars", peers.polars_tukey, 0),
    ]
    title = f"Tukey through `screen`, {size(data)}"
    return Case(title, data, _SCREEN, others)


def _csv_to_csv(data: Data) -> Case:
    own = command("in.csv", "-o", "out.csv", source="in.csv", cache="warm")
    peer = Process("Rscript", ["-e", peers.R_SCRIPT.replace("\n", ";")[1:]], is_r=True)
    return Case(f"CSV to CSV, whole command, {size(data)}", data, own, [peer])


def _whole_commands() -> list[Case]:
    calibrated = "--method", "mcd", "--cutoff", "calibrated"
    return [
        first_run(Data(40_000, 12)),
        *(
            first_run(Data(*shape), "--method", "mcd")
            for shape in [(45, 3), (1500, 4), (2000, 6, 100), (50_000, 20)]
        ),
        first_run(Data(800, 3, groups=9), *calibrated),
        first_run(Data(5000, 4, groups=100), *calibrated),
        *(
            first_run(Data(*shape), "--method", "cov_rob")
            for shape in [(2000, 6, 100), (50_000, 20)]
        ),
        *(first_run(Data(*shape), "--method", "lof") for shape in [(15_000, 5), (50_000, 20)]),
        first_run(Data(50_000, 20), "--method", "adjbox"),
        *(_csv_to_csv(Data(rows, 10)) for rows in (50_000, 200_000)),
        Case(
            "CSV to xlsx, whole command, 50,000 × 100",
            Data(50_000, 100),
            command("in.csv", "-o", "out.xlsx", source="in.csv", cache="warm"),
            [Process("pandas", ["-c", peers.file_script("in.csv", "to_excel('out.xlsx')")])],
        ),
        Case("Report, 5,000 × 4 in 12 groups", Data(5000, 4, groups=12), Call("", ours.report)),
    ]


def _models_and_series() -> list[Case]:
    def cooks(title: str, data: Data, own, in_r: str, in_statsmodels, tolerance: float) -> Case:
        others = [RCall("R", in_r, 1e-6), Call("statsmodels", in_statsmodels, tolerance)]
        return Case(f"Cook's distances {title}", data, Call("", own), others)

    return [
        cooks(
            "of `lm`, 1e6 × 10",
            Data(10**6, 10),
            ours.cooks,
            peers.R_COOKS,
            peers.statsmodels_cooks,
            1e-5,
        ),
        cooks(
            "through `screen`, 1e5 × 10 in 1,000 groups",
            Data(10**5, 10, groups=1000),
            ours.grouped_cooks,
            peers.R_GROUPED_COOKS,
            peers.statsmodels_grouped_cooks,
            1e-5,
        ),
        # statsmodels iterates further than R does.
        cooks(
            "of a binomial `glm`, 1e5 × 10",
            Data(10**5, 10),
            ours.binomial_cooks,
            peers.R_BINOMIAL_COOKS,
            peers.statsmodels_binomial_cooks,
            1e-2,
        ),
        Case(
            "`lmer` on sleepstudy, refitted without each row",
            Data(1),
            Call("", ours.sleepstudy),
            [RCall("R", peers.R_SLEEPSTUDY, 1e-2, "reference")],
        ),
        Case(
            "Hampel filter, 1e5 values, window 21",
            Data(10**5),
            Call("", ours.hampel),
            [RCall("R", peers.R_HAMPEL, 0, "reference"), Call("NumPy", peers.numpy_hampel, 0)],
        ),
        Case(
            "`dist` and `hclust`, 300 × 20,000",
            Data(300, 20_000),
            Call("", ours.tree),
            [RCall("R", peers.R_TREE), Call("SciPy", peers.scipy_tree)],
        ),
    ]


def main() -> list[Case]:
    """The table of docs/speed.md."""
    return [
        *_whole_commands(),
        *map(_distances, [Data(1000, 4), Data(10**6, 2), Data(10**6, 10), Data(10**5, 50)]),
        Case(
            "Distances to a given reference, 1e6 × 10",
            Data(10**6, 10),
            Call("", ours.given_distances),
            [RCall("R", peers.R_GIVEN_DISTANCES), Call("NumPy", peers.numpy_given_distances)],
        ),
        _boxplot(Data(10**7)),
        _grouped_tukey(Data(10**6, groups=10**4)),
        Case(
            "Mahalanobis through `screen`, 1e6 × 4 in 10,000 groups",
            Data(10**6, 4, groups=10**4),
            _SCREEN,
            [RCall("data.table", peers.R_GROUPED_DISTANCES, 0)],
        ),
        *map(_mcd, [Data(500, 5), Data(10**4, 10)]),
        _grouped_mcd(Data(50_000, 20, groups=500)),
        Case(
            "DetMCD, 5,000 × 100",
            Data(5000, 100),
            Call("", partial(ours.mcd, nsamp="deterministic")),
            [RCall("R", peers.R_DETMCD)],
        ),
        *map(_lof, [Data(10**5, 4), Data(5000, 20), Data(50_000, 100)]),
        *_models_and_series(),
        Case(
            "`qchisq`, 1e5 values",
            Data(10**5, uniform=True),
            Call("", ours.qchisq),
            [RCall("R", peers.R_QCHISQ, 0), Call("SciPy", peers.scipy_qchisq)],
        ),
        *rules(),
    ]


def sizes() -> list[Case]:
    """Other sizes, once the kernels are loaded."""
    counts = (10**3, 10**4, 10**5)
    return [
        *(_distances(Data(rows, 4)) for rows in counts[1:]),
        *(_boxplot(Data(rows)) for rows in counts),
        *(_lof(Data(rows, 4)) for rows in counts[:2]),
        _mcd(Data(10**5, 10)),
        _mcd(Data(50, 4)),
        _mcd(Data(200, 3, decimals=0), ", tied"),
        *(
            Case(f"Qn, {size(d)}", d, Call("", ours.qn), [RCall("R", peers.R_QN, 1e-6)])
            for d in (Data(900), Data(10**5))
        ),
        Case(
            "Pairwise covariance, 10,000 × 20",
            Data(10**4, 20, missing=0.1),
            Call("", ours.pairwise),
            [RCall("R", peers.R_PAIRWISE)],
        ),
    ]


def fresh() -> list[Case]:
    """Whole processes on 1e3 to 1e5 rows, where compiling can cost more than the work."""
    start = "import numpy as np, pandas as pd\nx = pd.read_parquet('in.parquet')\n"
    sklearn = "from sklearn import covariance, neighbors\n"
    scripts = {
        "mahalanobis": Process("NumPy", ["-c", start + peers.NUMPY_SCRIPT]),
        "tukey": Process("pandas", ["-c", start + peers.PANDAS_TUKEY_SCRIPT], None),
        "mcd": Process("scikit-learn", ["-c", start + sklearn + "covariance.MinCovDet().fit(x)"]),
        "lof": Process(
            "scikit-learn",
            ["-c", start + sklearn + "neighbors.LocalOutlierFactor(n_jobs=-1).fit(x)"],
        ),
    }
    cases = []
    for method, peer in scripts.items():
        code = f"{start}import oddpoint as op\nprint(len(op.screen(x, method={method!r}).flagged))"
        for data, cache in product([Data(10**k, 4) for k in (3, 4, 5)], ["cold", "warm"]):
            own = Process("", ["-c", code], source="in.parquet", cache=cache)
            cases.append(Case(f"`{method}`, {size(data)}, {cache} cache", data, own, [peer]))
    return cases


def layouts() -> list[Case]:
    """Other shapes, layouts and types, and missing values."""
    base = Data(10**6, 10)
    complete = [
        RCall("R", peers.R_COMPLETE_DISTANCES),
        Call("tuned NumPy", peers.numpy_complete_distances),
    ]
    return [
        _distances(replace(base, layout="F"), ", column order"),
        _distances(replace(base, layout="strided"), ", every other column"),
        _distances(replace(base, dtype="float32"), ", float32"),
        _distances(Data(10**4, 200)),
        *(
            Case(
                f"Distances through `screen`, 1e6 × 10, {share:.0%} of rows incomplete",
                replace(base, missing=share),
                Call("", ours.scores),
                complete,
            )
            for share in (0, 0.1)
        ),
        _grouped_tukey(Data(10**6, groups=10)),
        _grouped_tukey(Data(10**6, groups=10**5)),
        *(
            Case(f"`{method}` through `screen`, {size(data)}", data, _flags(method))
            for method, data in [("mad", Data(10**6, 1, 10**4)), ("adjbox", Data(10**5, 1, 10**3))]
        ),
    ]


def files() -> list[Case]:
    """The command line from file to file, against a pandas script that writes the same rows."""
    cases = []
    for kind in ("csv", "parquet"):
        source, out = f"in.{kind}", f"out.{kind}"
        script = peers.file_script(source, f"to_{kind}({out!r})")
        own = command(source, "-o", out, source=source, cache="warm")
        for data in (Data(10**power, 4) for power in (4, 5, 6)):
            peer = Process("pandas", ["-c", script])
            cases.append(Case(f"{kind} to {kind}, {size(data)}", data, own, [peer]))
    return cases


def plots() -> list[Case]:
    """A screening with its plot as PNG, and with its report."""
    scatter = Call("a Matplotlib scatter", peers.matplotlib_scatter)
    inputs = [Data(10**3, 2), Data(10**6, 2)]
    return [
        *(Case(f"Plot, {size(d)}", d, Call("", ours.plot), [scatter]) for d in inputs),
        *(Case(f"Report, {size(d)}", d, Call("", ours.report)) for d in inputs),
    ]


def streaming() -> list[Case]:
    """Files read in passes and written out again. It needs 10 GB of disk."""

    def case(kind: str, rows: int, *, compared: bool = False) -> Case:
        source, data = f"in.{kind}", Data(rows, 4)
        arguments = source, "-o", f"out.{kind}"
        streamed = command(*arguments, "--stream", source=source, cache="warm")
        whole = [command(*arguments, "--no-stream", name="in memory", cache="warm")] * compared
        return Case(f"{kind} to {kind}, {size(data)}", data, streamed, whole)

    return [
        case("parquet", 10**7, compared=True),
        case("parquet", 10**8),
        case("csv", 10**7, compared=True),
    ]


SETS = {
    s.__name__: s
    for s in (main, rules, commands, sizes, fresh, layouts, files, plots, scaling, streaming)
}
