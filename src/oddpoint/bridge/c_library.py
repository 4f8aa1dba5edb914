"""Whether a live R's C library gives the reference's bits. oddpoint's own functions always do."""

from __future__ import annotations

import functools
import hashlib

from oddpoint.bridge.live import LiveR
from oddpoint.numerics.arrays import Floats

#: C libraries can differ in as few as one call in several thousand, so the probe is long.
_ARGUMENTS = "x <- (1:30000) / 4099"
#: R's calls, each with the digest of the reference R's answer. R reaches C's `lgamma` only
#: through Stirling's error term, which `pchisq` takes at these df.
PROBES = {
    "exp(x)": "98d10242f0f7c5af",
    "log(x)": "ff8897d94643bd2d",
    "log10(x)": "ef49fb86d0e40ec5",
    "log1p(x)": "09e3c2fbd1248979",
    "expm1(x)": "43403108f494e6ee",
    "x^0.3": "a8830e66f07ffa85",
    "pchisq(20, 4 + x)": "4f7b89591ef5849d",
}


@functools.lru_cache(maxsize=1)
def differences(r: LiveR) -> tuple[str, ...]:
    """The calls for which this R has other bits than the reference, as its C library differs."""
    # Before 4.4, R had another Stirling's error term, so `pchisq` says nothing of the C library.
    is_recent = r('getRversion() >= "4.4"')[0]
    calls = [call for call in PROBES if is_recent or not call.startswith("pchisq")]
    return tuple(call for call in calls if digest(r(f"{_ARGUMENTS}; {call}")) != PROBES[call])


def digest(values: Floats) -> str:
    """A short hash of the values' bits."""
    return hashlib.sha256(values.astype("<f8").tobytes()).hexdigest()[:16]
