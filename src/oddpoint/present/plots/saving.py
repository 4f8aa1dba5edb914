"""Write a finished figure as PNG, PDF or SVG."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from matplotlib.figure import Figure

from oddpoint.atomic import FilePath, atomic_path
from oddpoint.errors import OddpointError
from oddpoint.present.plots.rulers import use_rulers

#: Each format's metadata that would make two files of one plot differ.
_FORMATS = {"png": None, "pdf": {"CreationDate": None}, "svg": {"Date": None}}
_DOTS_PER_INCH = 300


@contextmanager
def saved_figure(path: FilePath, inputs: list[str]) -> Iterator[Figure]:
    """Yield a figure to draw on, and write it whole or not at all, and never over an input."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        raise OddpointError(f"Cannot write a plot to {path}; end the name in .png, .pdf or .svg.")
    with atomic_path(path, inputs=inputs) as draft:
        yield (figure := Figure())
        use_rulers(figure)
        figure.savefig(draft, format=extension, dpi=_DOTS_PER_INCH, metadata=_FORMATS[extension])
