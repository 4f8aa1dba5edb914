"""Arithmetic on arrays, in the order of operations that gives R's bits."""
