"""Write a finished figure as PNG, PDF or SVG."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from PIL import Image

from oddpoint.atomic import FilePath, atomic_path
from oddpoint.errors import OddpointError
from oddpoint.present.plots.rulers import use_rulers

#: Each format's metadata that would make two files of one plot differ.
_FORMATS = {"png": "", "pdf": "CreationDate", "svg": "Date"}
_DOTS_PER_INCH = 300


@contextmanager
def saved_figure(path: FilePath, inputs: list[str]) -> Iterator[Figure]:
    """Yield a figure to draw on, and write it whole or not at all, and never over an input."""
    extension = Path(path).suffix.lower().removeprefix(".")
    if extension not in _FORMATS:
        raise OddpointError(f"Cannot write a plot to {path}; end the name in .png, .pdf or .svg.")
    with atomic_path(path, inputs=inputs) as draft:
        yield (figure := Figure())
        write_figure(figure, draft, extension, _DOTS_PER_INCH)


def write_figure(figure: Figure, file: Path | IO[bytes], extension: str, dpi: int) -> None:
    """Write a figure that is not needed afterwards."""
    use_rulers(figure)
    if extension != "png":
        figure.savefig(file, format=extension, dpi=dpi, metadata={_FORMATS[extension]: None})
        return
    # This lays the figure out and draws it once, where savefig would draw it twice.
    figure.set_dpi(dpi)
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()  # type: ignore[no-untyped-call]
    picture = Image.frombytes("RGBA", size, pixels)
    # Without the opaque alpha channel and at this level, it packs as well in half the time.
    picture = picture.convert("RGB") if to_rgba(figure.get_facecolor())[3] == 1 else picture
    picture.save(file, "png", dpi=(dpi, dpi), compress_level=3)
