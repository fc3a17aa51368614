"""A report as HTML: one file that loads nothing and runs nothing."""

from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from eout.charts.style import PALETTE
from eout.report.blocks import Page
from eout.text import printable


def document(page: Page) -> str:
    """A whole file."""
    return _environment().get_template("document.html").render(page=page)


def fragment(page: Page) -> str:
    """An element for a notebook, whose styles touch nothing around it."""
    return _environment().get_template("report.html").render(page=page)


def _shown(value: Any) -> Any:
    """Control characters in a user's names, such as one that reverses text, are spelled out."""
    return printable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("eout.report"),
        autoescape=True,
        finalize=_shown,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(blue=Markup(PALETTE[0]))
    return environment
