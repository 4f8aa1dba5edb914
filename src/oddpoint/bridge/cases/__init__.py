"""Parity cases, a module per topic.

A topic's R code can use ``r_reference/data.R``, and ``r_reference/<topic>.R`` if there is one.
A module may name further scripts in ``SCRIPTS``.
"""
