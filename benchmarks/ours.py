"""oddpoint's side of each job. Each takes the rows and their groups, and returns what is timed."""

import io
import subprocess
import tempfile
from pathlib import Path

import numpy as np

import oddpoint as op
from benchmarks.measure import rscript
from oddpoint import r


def frame(x, codes):
    import pandas as pd

    table = pd.DataFrame(x, columns=[f"x{j}" for j in range(x.shape[1])])
    return table.assign(g=codes) if len(codes) else table


def given_reference(x):
    p = x.shape[1]
    return np.full(p, 10.0), np.eye(p) + 0.25


def distances(x, _):
    return lambda: r.mahalanobis(x, r.col_means(x), r.cov(x))


def given_distances(x, _):
    center, cov = given_reference(x)
    return lambda: r.mahalanobis(x, center, cov)


def boxplot(x, _):
    def run():
        box = r.boxplot_stats(x[:, 0])
        return [*box.stats, len(box.out)]

    return run


def mcd(x, _, nsamp=500):
    return lambda: r.cov_mcd(x, nsamp=nsamp, rng=r.Rng(1)).mah


def lof(x, _):
    return lambda: r.lof(x, min_pts=21)


def qchisq(x, _):
    return lambda: r.qchisq(x[:, 0], 4)


def qn(x, _):
    return lambda: r.qn(x[:, 0])


def pairwise(x, _):
    return lambda: r.cov(x, use="pairwise")


def cooks(x, _):
    data = frame(x, _)
    return lambda: r.cooks_distance(r.lm("x0 ~ .", data))


def binary_response(x):
    """The first column as 0 or 1, and the others."""
    return np.column_stack([x[:, 0] > 10, x[:, 1:]])


def binomial_cooks(x, _):
    data = frame(binary_response(x), _)
    return lambda: r.cooks_distance(r.glm("x0 ~ .", "binomial", data))


def sleepstudy(*_):
    import pandas as pd

    command = [rscript("reference"), "-e", "write.csv(lme4::sleepstudy)"]
    data = pd.read_csv(io.BytesIO(subprocess.check_output(command)))
    return lambda: r.influence(r.lmer("Reaction ~ Days + (Days | Subject)", data)).cooks_distance


def hampel(x, _):
    return lambda: r.hampel(x[:, 0], 10).y


def tree(x, _):
    return lambda: r.hclust(r.dist(x), "average").height


def flags(x, codes, **options):
    table, by = frame(x, codes), "g" if len(codes) else None
    return lambda: op.screen(table, by=by, **options).assessment.flagged


def scores(x, codes, **options):
    table, by = frame(x, codes), "g" if len(codes) else None
    return lambda: op.screen(table, by=by, **options).assessment.score


def grouped_cooks(x, codes):
    terms = " + ".join(f"x{j}" for j in range(1, x.shape[1]))
    return scores(x, codes, model=f"x0 ~ {terms}", method="cooks")


def plot(x, codes):
    from oddpoint.present.plots import save_plot

    return _saving(save_plot, x, codes, "plot.png")


def report(x, codes):
    return _saving(op.Screening.report, x, codes, "report.html")


def _saving(save, x, codes, name):
    data = frame(x, codes)

    def run():
        with tempfile.TemporaryDirectory() as folder:
            result = op.screen(data, by="g" if len(codes) else None)
            save(result, Path(folder, name))
        return len(result.flagged)

    return run
