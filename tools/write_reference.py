"""Write docs/api.md and docs/commands.md from the docstrings and the commands' own help."""

import dataclasses
import inspect
import re
from functools import cached_property
from pathlib import Path

import click

import oddpoint as op
from oddpoint import files, sklearn
from oddpoint.cli import main

DOCS = Path(__file__).resolve().parents[1] / "docs"
#: Members that the other layers call, but users do not, by the class that has or inherits them.
INTERNAL = {
    "Screening": {
        "flow_groups", "input_files", "numbers", "other_columns", "position_of", "positions_of",
        "ranked", "reached", "row_count", "row_explanation", "rule", "step_of", "unassessed",
        "values", "within",
    },
    "Protocol": {"calls"},
    "Reference": {"at", "fit_for"},
    "Review": {"cases", "ids"},
    "Sensitivity": {"as_json", "findings", "lacks_p_values"},
    "Lm": {"by_row", "coefficient_table", "in_place", "influence"},
    "Glm": {"by_row", "coefficient_table", "in_place", "influence"},
    "Lmer": {"by_row"},
    "Coxph": {"by_row"},
}  # fmt: skip
EXIT_STATUSES = """\
| Exit status | Meaning |
|---|---|
| 0 | The command ran. Flagged rows are not a failure, unless `--fail-on` says so. |
| 1 | The input or an option's value cannot be used, no row can be assessed, or a check failed. |
| 2 | The command was mistyped. |
| 3 | `screen --fail-on` found flagged or unassessed rows, and wrote its outputs all the same. \
Or `validate` passed, but a live R other than the reference differs by more than noise. |"""


def prose(thing):
    """A numpydoc docstring as Markdown, less its examples."""
    text = re.sub(r":\w+:(`[^`]+`)", r"\1", inspect.getdoc(thing) or "").replace("``", "`")
    text = re.sub(r"`docs/([\w-]+\.md)`", r"[\1](\1)", text)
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
    return name + re.sub(r"<[^<>]+ at 0x\w+>", "...", text)


def members(cls):
    """Those that oddpoint defines for users, and not those inherited from another library."""
    own = {name for c in cls.__mro__ if c.__module__.startswith("oddpoint") for name in vars(c)}
    for name in sorted(own - INTERNAL.get(cls.__name__, set())):
        member = inspect.getattr_static(cls, name)
        if name.startswith("_"):
            continue
        if isinstance(member, property | cached_property):
            yield bullet(name, member)
        elif inspect.isroutine(member):
            method = getattr(cls, name)
            if method.__module__.startswith("oddpoint"):
                yield bullet(call(name, method), method)


def bullet(name, member):
    return (
        f"- `.{name}`: "
        + "\n".join(f"  {line}".rstrip() for line in prose(member).splitlines()).lstrip()
    )


def entries(module, prefix):
    things = [(name, getattr(module, name)) for name in sorted(module.__all__)]
    for name, thing in sorted(things, key=lambda item: inspect.isclass(item[1])):
        if module is files and name in op.__all__:
            yield f"### {prefix}.{name}\n\nThis is [`op.{name}`](#op{name})."
        elif inspect.isfunction(thing):
            yield f"### {prefix}.{name}\n\n`{call(name, thing)}`\n\n{prose(thing)}"
        elif inspect.isclass(thing):
            is_made_by_users = not (dataclasses.is_dataclass(thing) or issubclass(thing, Exception))
            head = [f"`{call(name, thing)}`"] if is_made_by_users else []
            parts = [f"### {prefix}.{name}", *head, prose(thing), "\n".join(members(thing))]
            yield "\n\n".join(filter(None, parts))


def api_page():
    modules = {"op": op, "files": files, "plots": op.plots, "r": op.r, "sklearn": sklearn}
    titles = {p: "oddpoint" if p == "op" else f"oddpoint.{p}" for p in modules}
    links = ", ".join(f"[{title}](#{title.replace('.', '')})" for title in titles.values())
    parts = [
        "# API",
        "<!-- tools/update_docs.py writes this page from the docstrings. -->",
        f"The public modules are {links}.\n`op` stands for `oddpoint`. A name that is not listed "
        "here or elsewhere in the manual may change.",
    ]
    for prefix, module in modules.items():
        parts += [f"## {titles[prefix]}", *entries(module, prefix)]
    return "\n\n".join(parts) + "\n"


def commands_page():
    parts = [
        "# Commands",
        "<!-- tools/update_docs.py writes this page from each command's help. -->",
        "This page holds each command's `--help`. In a clone, `python tools/run.py` can stand for "
        "`oddpoint`.",
        EXIT_STATUSES,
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
        (DOCS / page).write_text(text(), encoding="utf-8", newline="\n")
