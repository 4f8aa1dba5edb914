"""``python -m oddpoint`` is the ``oddpoint`` command."""

from oddpoint.cli import main

if __name__ == "__main__":
    main(prog_name="oddpoint")
