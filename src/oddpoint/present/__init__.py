"""Results shown to people: the terminal summary, plots, the report and methods text."""
