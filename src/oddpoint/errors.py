"""The errors and warnings that oddpoint raises on purpose."""


class OddpointError(ValueError):
    """Input that cannot be used. The message names the cause and the next step."""


class SingularError(OddpointError):
    """A matrix that has no usable inverse."""


class NeedsAllRowsError(OddpointError):
    """The screening cannot be done a part at a time, but could be in memory."""


class OddpointWarning(UserWarning):
    """A result was computed, but needs a second look."""
