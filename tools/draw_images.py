"""Redraw docs/images: run each page's examples, and save the figure that precedes each image."""

import contextlib
import doctest
import io
import re
import tempfile
from pathlib import Path

from matplotlib import pyplot
from PIL import Image

DOCS = Path(__file__).resolve().parents[1] / "docs"
CODE_OR_IMAGE = re.compile(r"^```python\n(.*?)^```$|\]\((images/[\w-]+\.png)\)", re.M | re.S)


def save(path):
    """With a palette, which keeps the file small."""
    pyplot.savefig(buffer := io.BytesIO(), dpi=120)
    pyplot.close("all")
    image = Image.open(buffer).convert("RGB")
    image.quantize(128, Image.Quantize.MAXCOVERAGE).save(path, optimize=True)
    print(f"{path.name}: {path.stat().st_size // 1000} kB")


def main():
    pyplot.switch_backend("agg")
    (DOCS / "images").mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for page in sorted(DOCS.glob("*.md")):
            pieces = CODE_OR_IMAGE.findall(page.read_text(encoding="utf-8"))
            while pieces and not pieces[-1][1]:
                pieces.pop()
            namespace = {}
            for code, image in pieces:
                if image:
                    save(DOCS / image)
                else:
                    with contextlib.redirect_stdout(io.StringIO()):
                        exec(
                            doctest.script_from_examples(code) if ">>>" in code else code, namespace
                        )


if __name__ == "__main__":
    main()
