"""Screening a table a part at a time: streamed files and Dask."""
