"""oddpoint beside its peers. Run ``python -m benchmarks --help``."""

import os

# These pin OpenBLAS to a slow kernel. They must go before NumPy or R starts.
for _name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(_name, None)
