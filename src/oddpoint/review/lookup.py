"""The argument ``review`` of a report, a methods paragraph or a sensitivity analysis."""

from __future__ import annotations

from pathlib import Path

from oddpoint.atomic import FilePath
from oddpoint.errors import OddpointError
from oddpoint.review.review import Review
from oddpoint.screening.result import Screening


def review_of(result: Screening, review: Review | FilePath | None) -> Review | None:
    """A review of this very screening, from a review or from a log that exists."""
    if isinstance(review, Review):
        # It may have been opened before the table was corrected and screened again.
        return review if review.result is result else Review(result, review.log, review.id)
    if review is not None and not Path(review).expanduser().is_file():
        raise OddpointError(f"There is no review log {review}; check the name.")
    return None if review is None else Review(result, review)
