"""The search for the minimum covariance determinant (Rousseeuw and Van Driessen 1999).

Data are held as ``columns``, p by n, so that loops over rows vectorise. An ``estimate`` is p + 1
by p: a mean, then a covariance.
"""
