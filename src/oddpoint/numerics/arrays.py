"""Names for the array types that the package passes around."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# The arguments of a typed kernel.
#: A matrix, a vector and a stack of matrices that it only reads, in any layout.
Rows: TypeAlias = Floats
Codes: TypeAlias = Ints
Stack: TypeAlias = Floats
#: A writable stack in any layout.
Totals: TypeAlias = Floats
#: Writable arrays in C order, of one dimension and of two.
Buffer: TypeAlias = Floats
IntBuffer: TypeAlias = Ints
Table: TypeAlias = Floats
