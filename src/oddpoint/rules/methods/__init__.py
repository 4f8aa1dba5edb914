"""A module for each rule, named as its ``method``. See "Adding a rule" in docs/development.md."""
