"""Linear and generalised linear models, and how much each row moves them."""
