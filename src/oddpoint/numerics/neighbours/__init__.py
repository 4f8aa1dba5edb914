"""Nearest neighbours and the local outlier factor."""
