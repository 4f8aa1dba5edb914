"""A record of what was decided about each flag: the log, and the sheet that feeds it."""

from oddpoint.review.review import Review
from oddpoint.review.standing import Yield

__all__ = ["Review", "Yield"]
