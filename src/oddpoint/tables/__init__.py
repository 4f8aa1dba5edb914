"""Tables as users hold them: names, numbers, the roles of columns, and groups."""
