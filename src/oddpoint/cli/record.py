"""``oddpoint record``."""

from contextlib import ExitStack

import click

from oddpoint.bridge import answers, registry
from oddpoint.bridge.live import LiveR


@click.command("record")
@click.argument("topics", nargs=-1, metavar="[TOPIC]...", type=click.Choice(registry.topics()))
@click.option(
    "--robustbase095",
    "old_python",
    metavar="PYTHON",
    help="A Python whose rpy2 reaches robustbase 0.95, such as Debian 12's; "
    "by default the pinned conda-forge build answers those cases.",
)
def command(topics: tuple[str, ...], old_python: str | None) -> None:
    """Record R's answers to the parity cases again (for developers)."""
    chosen = topics or registry.topics()
    with ExitStack() as stack:
        oracles = {}
        for name in {case.oracle for topic in chosen for case in registry.cases_of(topic)}:
            if name == "robustbase095" and old_python:
                oracles[name] = stack.enter_context(LiveR(old_python))
            else:
                oracles[name] = stack.enter_context(LiveR.pinned(name))
        for topic in chosen:
            click.echo(f"Recorded {answers.record(topic, oracles).name}")
