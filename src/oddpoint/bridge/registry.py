"""The one registry of parity cases: each module of ``cases`` is a topic with a ``CASES`` list."""

import importlib
import pkgutil
from pathlib import Path
from types import ModuleType

from oddpoint.bridge import cases
from oddpoint.bridge.case import Case
from oddpoint.locations import R_REFERENCE


def topics() -> list[str]:
    """The name of every topic."""
    return [m.name for m in pkgutil.iter_modules(cases.__path__) if not m.name.startswith("_")]


def cases_of(topic: str) -> list[Case]:
    """The cases of one topic."""
    return list(_module(topic).CASES)


def scripts_of(topic: str) -> list[Path]:
    """The R scripts that a topic's cases rely on, in the order to load them."""
    own = [topic] if (R_REFERENCE / f"{topic}.R").exists() else []
    names = ["data", *getattr(_module(topic), "SCRIPTS", []), *own]
    return [R_REFERENCE / f"{name}.R" for name in names]


def _module(topic: str) -> ModuleType:
    return importlib.import_module(f"{cases.__name__}.{topic}")
