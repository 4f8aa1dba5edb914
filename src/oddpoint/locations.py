"""Where the package finds its shipped files and keeps its caches."""

import os
from pathlib import Path

_PACKAGE = Path(__file__).parent
#: A wheel carries a copy of these folders; an editable install reads the checkout.
_SHIPPED = _PACKAGE / "_shipped" if (_PACKAGE / "_shipped").is_dir() else _PACKAGE.parents[1]

FIXTURES = _SHIPPED / "fixtures"
R_REFERENCE = _SHIPPED / "r_reference"


def cache_folder() -> Path:
    """``ODDPOINT_CACHE`` if it is set, otherwise the user's cache folder for oddpoint."""
    import platformdirs

    return Path(os.environ.get("ODDPOINT_CACHE") or platformdirs.user_cache_dir("oddpoint"))
