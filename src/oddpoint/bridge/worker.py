"""Answer requests with real R, through rpy2: one JSON line in, one JSON line out.

This file runs as a script in the Python that sits beside the R in question, which has rpy2 but
not oddpoint. Its own process keeps R's BLAS apart from NumPy's, and lets several Rs run at once.
"""

import base64
import json
import os
import sys
from typing import Any

# R prints to descriptor 1, so answers go out on a private copy of it.
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)

from rpy2 import rinterface  # noqa: E402

#: Each ``memoryview()`` of rpy2 3.5.9 drops a reference to None, which in time crashes Python 3.11.
spare_references: list[None] = []


def to_r(value: Any) -> Any:
    """Parsed JSON as R lists, strings and plain numeric vectors."""
    if isinstance(value, dict):
        parts = {name: to_r(item) for name, item in value.items()}
        if value.get("type") in ("double", "integer", "logical"):
            parts["data"] = numbers(base64.b64decode(value["data"]), value["type"] == "double")
        named = rinterface.ListSexpVector(list(parts.values()))
        named.names = rinterface.StrSexpVector(list(parts))
        return named
    if not isinstance(value, list):
        return rinterface.StrSexpVector([value])
    if any(isinstance(item, dict) for item in value):
        return rinterface.ListSexpVector([to_r(item) for item in value])
    return rinterface.StrSexpVector(
        [rinterface.NA_Character if item is None else str(item) for item in value]
    )


def numbers(data: bytes, is_double: bool) -> Any:
    """Bytes as an R vector of doubles or of integers."""
    vector = rinterface.FloatSexpVector if is_double else rinterface.IntSexpVector
    if not data:
        return vector([])
    return vector.from_memoryview(memoryview(data).cast("d" if is_double else "i"))


def from_r(value: Any, field: str = "") -> Any:
    """The reverse of :func:`to_r`."""
    if isinstance(value, rinterface.ListSexpVector):
        if value.names is rinterface.NULL:
            return [from_r(item) for item in value]
        return {name: from_r(item, name) for name, item in zip(value.names, value, strict=True)}
    if field == "data" and not isinstance(value, rinterface.StrSexpVector):
        spare_references.append(None)
        return base64.b64encode(value.memoryview().tobytes() if len(value) else b"").decode()
    items = [None if item is rinterface.NA_Character else item for item in value]
    return items[0] if field in ("type", "error") else items


def main() -> None:
    """Serve until the input closes."""
    rinterface.embedded.set_initoptions(("rpy2", "--quiet", "--no-save", "--no-restore"))
    rinterface.initr()
    rinterface.baseenv["source"](sys.argv[1])
    answer = rinterface.globalenv[".answer"]
    for line in sys.stdin:
        print(json.dumps(from_r(answer(to_r(json.loads(line))))), file=answers, flush=True)


if __name__ == "__main__":
    main()
