"""Write docs/api.md and docs/commands.md from the docstrings and the commands' own help."""

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import click

import oddpoint as op
from oddpoint.cli import main

DOCS = Path(__file__).resolve().parents[1] / "docs"
SOURCE = "`python tools/write_reference.py` writes this page from"
#: Public to the other layers, but not to users.
INTERNAL = {"account", "at", "fit_for", "input_files", "position_of", "ranked", "rule", "values"}


def prose(thing):
    """A numpydoc docstring as Markdown, less its examples."""
    text = re.sub(r":\w+:(`[^`]+`)", r"\1", inspect.getdoc(thing) or "").replace("``", "`")
    lead, *sections = re.split(r"\n\n(\w[\w ]*)\n-{3,}\n", text)
    parts = [lead]
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        if title in ("Parameters", "Attributes", "Returns", "Raises", "Warns"):
            items = (
                " ".join(item.replace("\n", ": ", 1).split())
                for item in re.split(r"\n(?=\S)", body)
            )
            parts += [
                f"{title}:",
                "\n".join(
                    "- " + re.sub(r"^([*\w, ]+?)( ?:|$)", r"`\1`\2", i).replace("` :", "`,")
                    for i in items
                ),
            ]
        elif title != "Examples":
            parts.append(body if title == "Notes" else f"{title}: {body}")
    return "\n\n".join(parts)


def call(name, function):
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    text = str(signature.replace(parameters=bare, return_annotation=signature.empty))
    return name + re.sub(r"<object object at \w+>", "...", text)


def members(cls):
    for name in dir(cls):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_") or name in INTERNAL or hasattr(Exception, name):
            continue
        if isinstance(member, property | cached_property):
            yield f"- `.{name}`: " + " ".join(prose(member).split("\n\n")[0].split())
        elif inspect.isroutine(method := getattr(cls, name)):
            yield f"- `.{call(name, method)}`: " + " ".join(prose(method).split("\n\n")[0].split())


def entries(module, prefix):
    things = [(name, getattr(module, name)) for name in sorted(module.__all__)]
    for name, thing in sorted(things, key=lambda item: inspect.isclass(item[1])):
        if inspect.isfunction(thing):
            yield f"### {prefix}.{name}\n\n`{call(name, thing)}`\n\n{prose(thing)}"
        elif inspect.isclass(thing):
            is_made_by_users = not (dataclasses.is_dataclass(thing) or issubclass(thing, Exception))
            head = [f"`{call(name, thing)}`"] if is_made_by_users else []
            parts = [f"### {prefix}.{name}", *head, prose(thing), "\n".join(members(thing))]
            yield "\n\n".join(filter(None, parts))


def api_page():
    parts = ["# API", f"{SOURCE} the docstrings."]
    for module, prefix in ((op, "op"), (op.plots, "plots"), (op.r, "r")):
        parts += [f"## {module.__name__.replace('.present', '')}", prose(module).split("\n\n")[0]]
        parts += entries(module, prefix)
    return "\n\n".join(parts) + "\n"


def commands_page():
    parts = [
        "# Commands",
        f"{SOURCE} each command's `--help`. The exit status is 0 whether or not rows are flagged, "
        "1 for input that cannot be used or a failed check, and 2 for a mistake in the options.",
    ]
    root = click.Context(main, info_name="oddpoint", terminal_width=100, **main.context_settings)
    for name in main.list_commands(root):
        command = main.get_command(root, name)
        text = command.get_help(click.Context(command, root, name))
        text = re.sub(r"\n.*Show this message and exit\.", "", text).removesuffix("\n\nOptions:")
        parts.append(f"## oddpoint {name}\n\n```text\n{text}\n```")
    return "\n\n".join(parts) + "\n"


PAGES = {"api.md": api_page, "commands.md": commands_page}

if __name__ == "__main__":
    for page, text in PAGES.items():
        (DOCS / page).write_text(text(), encoding="utf-8")
