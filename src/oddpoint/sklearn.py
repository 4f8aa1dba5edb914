"""A screening as a scikit-learn outlier detector. See ``docs/pipelines.md``."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd

from oddpoint.errors import OddpointError, OddpointWarning
from oddpoint.numerics.arrays import Floats, Ints
from oddpoint.rules import rule_class
from oddpoint.screening.result import Screening
from oddpoint.screening.screen import judge, screen
from oddpoint.tables.frames import as_frame, find_columns
from oddpoint.wording import counted, quoted

try:
    from sklearn.base import BaseEstimator, OutlierMixin
    from sklearn.utils.validation import check_is_fitted, validate_data
except ImportError as error:
    raise ImportError(
        'oddpoint.sklearn needs scikit-learn 1.6 or later; run: pip install "scikit-learn>=1.6"'
    ) from error

__all__ = ["OutlierScreen"]


class OutlierScreen(OutlierMixin, BaseEstimator):  # type: ignore[misc]
    """Fit a reference as :func:`oddpoint.screen` does, and label rows 1 or -1 against it.

    Only a row that was assessed and not flagged is an inlier. One that could not be assessed gets
    -1 and a score of minus infinity, with a warning; :meth:`assess` tells it from a flagged row.

    Parameters
    ----------
    method
        Any of those of ``screen``. The default is robust, as training rows may hold outliers.
    na, keep_codes
        As in ``screen``.
    columns
        The features to screen. By default all but those of ``by``: none is left out for its role.
    by
        The features that sort the rows into groups, each with a reference of its own.
    transforms
        The ``transform`` of ``screen``, a name that scikit-learn keeps for a method.
    options : dict
        The method's own, such as ``{"level": 0.999}``.

    Attributes
    ----------
    reference_ : Reference
        What rows are measured against. It can be saved, and passed to ``screen``.
    offset_ : float
        Zero, since each row's own cutoff is already part of its score.
    n_features_in_, feature_names_in_
        As in scikit-learn.

    Examples
    --------
    >>> detector = OutlierScreen("tukey").fit([[1], [2], [3], [4], [5]])
    >>> detector.predict([[3], [40]]).tolist()
    [1, -1]
    """

    def __init__(
        self,
        method: str = "mcd",
        *,
        columns: Any = None,
        by: Any = None,
        transforms: str | Mapping[Any, str] | None = None,
        na: Any = None,
        keep_codes: bool = False,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self.method = method
        self.columns = columns
        self.by = by
        self.transforms = transforms
        self.na = na
        self.keep_codes = keep_codes
        self.options = options

    def fit(self, X: Any, y: Any = None) -> Self:
        """Estimate the reference from the rows of ``X``; ``y`` is ignored."""
        # Rows too few to flag one of their own can still be a reference for others.
        self._fit(X, judge)
        return self

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        """Fit, and label the same rows with the flags of ``screen(X)``."""
        return _labels(_margins(self._fit(X, screen)))

    def assess(self, X: Any) -> Screening:
        """The whole screening of new rows, with its reasons, explanations and report."""
        check_is_fitted(self, "reference_")
        # A stop for codes would make one row's label depend on the others in its batch.
        frame = self._frame(X, reset=False).set_axis(self._names, axis=1)
        return judge(frame, reference=self.reference_, na=self.na, keep_codes=True)

    def score_samples(self, X: Any) -> Floats:
        """Each row's cutoff less its score: the lower, the more unusual."""
        return _margins(self.assess(X))

    def decision_function(self, X: Any) -> Floats:
        """The same as :meth:`score_samples`: negative for every row but the inliers."""
        return _margins(self.assess(X))

    def predict(self, X: Any) -> Ints:
        """1 for an inlier, and -1 for a row that is flagged or could not be assessed."""
        return _labels(_margins(self.assess(X)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _fit(self, X: Any, run: Any) -> Screening:
        frame = self._frame(X, reset=True)
        names = list(frame.columns)
        by = [] if self.by is None else find_columns(self.by, names, "`by`")
        options = dict(self.options or {})
        # Anything else, such as `where`, would hold for the fit but not for a prediction.
        if foreign := options.keys() - rule_class(self.method).options().keys():
            raise OddpointError(
                f"`options` holds {quoted(sorted(foreign))}; method {self.method!r} takes only "
                f"{quoted(rule_class(self.method).options(), 99)}."
            )
        features = None if "model" in options else [name for name in names if name not in by]
        result: Screening = run(
            frame,
            columns=features if self.columns is None else self.columns,
            method=self.method,
            by=by or None,
            transform=self.transforms,
            na=self.na,
            keep_codes=self.keep_codes,
            **options,
        )
        self.reference_, self.offset_, self._names = result.reference, 0.0, names
        return result

    def _frame(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """A table keeps its types, since groups may be text; anything else must be numbers."""
        if hasattr(X, "columns"):
            return validate_data(self, as_frame(X), reset=reset, skip_check_array=True)  # type: ignore[no-any-return]
        fewest = 2 if reset else 1
        return as_frame(
            validate_data(self, X, reset=reset, ensure_all_finite=False, ensure_min_samples=fewest)
        )


def _margins(result: Screening) -> Floats:
    """Cutoff less score, with the sign of the verdict even where rounding would give the other."""
    table = result.table
    if len(reasons := table["reason"][table["flagged"].isna()]):
        warnings.warn(
            f"{counted(len(reasons), 'row')} could not be assessed (the first: {reasons.iloc[0]}), "
            "and so got -1, as flagged rows do. `assess` tells them apart.",
            OddpointWarning,
            stacklevel=3,
        )
    margin = (table["cutoff"] - table["score"]).to_numpy()
    flagged = table["flagged"].to_numpy(dtype=bool, na_value=False)
    signed = np.where(flagged, np.fmin(margin, -np.finfo(float).tiny), np.fmax(margin, 0))
    return np.where(table["flagged"].isna(), -np.inf, signed)


def _labels(margins: Floats) -> Ints:
    return np.where(margins >= 0, 1, -1)
