"""Results shown to people: the terminal summary, plots, the report and methods text."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach(__name__, ["plots"])
