"""Elementary functions for kernels that take a number, or when interpreted a whole array."""

from oddpoint.numerics.jit.declarations import for_arrays
from oddpoint.numerics.special import libm, libm_arrays

exp = for_arrays(libm_arrays.exp)(libm.exp)
expm1 = for_arrays(libm_arrays.expm1)(libm.expm1)
log = for_arrays(libm_arrays.log)(libm.log)
log1p = for_arrays(libm_arrays.log1p)(libm.log1p)
pow = for_arrays(libm_arrays.pow)(libm.pow)
