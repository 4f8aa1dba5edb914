"""A record of what was decided about each flag: the log, and the sheet that feeds it."""

from oddpoint.review.matching import Yield
from oddpoint.review.review import Review

__all__ = ["Review", "Yield"]
