"""Elementary functions, and the distributions that are built on them."""
