"""Running a kernel: interpreted, or compiled by numba."""
