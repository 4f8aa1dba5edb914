"""Linear algebra in the reference BLAS's and LAPACK's order of operations."""
