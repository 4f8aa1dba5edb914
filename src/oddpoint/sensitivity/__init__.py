"""Whether a conclusion depends on the flagged rows."""

from oddpoint.sensitivity.analysis import sensitivity, sensitivity_of
from oddpoint.sensitivity.result import Sensitivity

__all__ = ["Sensitivity", "sensitivity", "sensitivity_of"]
