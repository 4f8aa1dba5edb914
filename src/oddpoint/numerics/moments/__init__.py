"""Sums, means and covariances in R's 80-bit arithmetic."""
