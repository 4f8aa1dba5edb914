"""Each rule's flags in plain Python. Unlike `screen`, these check nothing and explain nothing."""

import numpy as np


def zscore(x, _):
    return lambda: (abs(x - x.mean(axis=0)) > 3 * x.std(axis=0, ddof=1)).any(axis=1)


def mad(x, _):
    def run():
        gaps = abs(x - np.median(x, axis=0))
        return (gaps > 3 * 1.4826 * np.median(gaps, axis=0)).any(axis=1)

    return run


def limits(x, _):
    return lambda: ((x < 5) | (x > 15)).any(axis=1)


def percentile(x, _):
    def run():
        lower, upper = np.quantile(x, [0.025, 0.975], axis=0)
        return ((x < lower) | (x > upper)).any(axis=1)

    return run


def rolling(x, _):
    import pandas as pd

    series = pd.Series(x[:, 0])
    return lambda: abs(series - series.rolling(13, center=True).mean()) > 4


def jump(x, _):
    return lambda: abs(np.diff(x[:, 0], prepend=np.nan)) > 6


def longstring(x, _):
    def run():
        same = x[:, 1:] == x[:, :-1]
        return (same[:, :-3] & same[:, 1:-2] & same[:, 2:-1] & same[:, 3:]).any(axis=1)

    return run


def pca(x, _):
    from sklearn.decomposition import PCA

    return lambda: (abs(PCA(2, whiten=True, random_state=0).fit_transform(x)) > 3).any(axis=1)


def connectivity(x, _):
    from scipy.spatial.distance import pdist, squareform

    def run():
        distances = squareform(pdist(x))
        k = (1 - (distances / distances.max()) ** 2).sum(axis=0)
        return (k - k.mean()) / k.std(ddof=1) < -2.5

    return run


def tree(x, _):
    from scipy.cluster.hierarchy import fcluster, linkage

    def run():
        cluster = fcluster(linkage(x, "average"), 2, "maxclust")
        return cluster != np.bincount(cluster).argmax()

    return run


def influence(x, _, method):
    """statsmodels refits without each row for the deletion measures, so their formulas are used."""
    import statsmodels.api as sm
    from scipy.special import stdtrit

    def run():
        fit = sm.OLS(x[:, 0], sm.add_constant(x[:, 1:])).fit()
        measures, n = fit.get_influence(), len(x)
        hat = measures.hat_matrix_diag
        if method == "leverage":
            return hat > 0.001
        standard = measures.resid_studentized_internal
        if method == "residual":
            return abs(standard) > 3
        student = standard * np.sqrt((n - 4) / (n - 3 - standard**2))
        if method == "rstudent":
            return abs(student) > -stdtrit(n - 4, 0.025 / n)
        if method == "dffits":
            return abs(student) * np.sqrt(hat / (1 - hat)) > 0.05
        pulls = fit.model.pinv_wexog / np.sqrt(fit.normalized_cov_params.diagonal())[:, None]
        return (abs(pulls * student / np.sqrt(1 - hat)) > 0.05).any(axis=0)

    return run
