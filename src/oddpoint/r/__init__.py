"""R's functions under R's names, with the reference R's bits.

Arguments, defaults and result fields are R's, in snake case. Positions count from 0, and NaN
stands for both of R's NA and NaN. The names are listed in ``__init__.pyi`` and load on first use.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
