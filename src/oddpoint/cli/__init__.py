"""The ``oddpoint`` command: parses, calls, prints and sets the exit status."""

from __future__ import annotations

import importlib
from typing import Any

import click

from oddpoint import __version__
from oddpoint.errors import OddpointError
from oddpoint.wording import printable

_COMMANDS = ("screen", "review", "verify", "validate", "install-r", "record")


class _Commands(click.Group):
    """Loads a command's module only when it is used, and turns bad input into a message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        command: click.Command = importlib.import_module(
            f"{__name__}.{cmd_name.replace('-', '_')}"
        ).command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (OddpointError, OSError) as error:
            raise click.ClickException(printable(str(error), keep="\n")) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="oddpoint")
def main() -> None:
    """Outlier screening with R's answers to the last bit."""
