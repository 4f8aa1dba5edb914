"""HTML from the templates. Every value is escaped, so users' text stays text."""

from __future__ import annotations

from functools import cache
from typing import Any

import jinja2


def render(template_name: str, **context: Any) -> str:
    """A template of ``present/templates``, filled in."""
    return _environment().get_template(template_name).render(**context)


@cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("oddpoint.present"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
