"""The search for the minimum covariance determinant (Rousseeuw and Van Driessen 1999).

It follows robustbase's ``covMcd`` (Maechler, Rousseeuw, Croux, Todorov and others) in its stages,
its use of random numbers and its rounding, so that the same subsets win.

Data are held as ``columns``, p by n, so that loops over rows vectorise. An ``estimate`` is p + 1
by p: a mean, then a covariance. Many are stacked along a first axis, and stepped side by side.
"""
