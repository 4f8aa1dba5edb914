"""Names for the array types that the package passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# The arguments of a typed kernel.
#: A matrix and a vector that it only reads, in any layout.
Rows: TypeAlias = Floats
Codes: TypeAlias = Ints
#: Writable arrays in C order, of one dimension and of two.
Buffer: TypeAlias = Floats
IntBuffer: TypeAlias = Ints
Table: TypeAlias = Floats
