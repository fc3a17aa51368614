"""A report as HTML: one file that loads nothing and runs nothing."""

import re
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from eout.report.blocks import Page
from eout.report.downloads import data_url, file_stem
from eout.report.svg.standalone import standalone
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


def _prose(text: str) -> Markup:
    """Escaped text in which a line never breaks inside an option such as --max-error."""
    option = r"(?<![\w-])--[a-z][a-z-]{1,15}(?![\w-])"
    escaped = str(escape(printable(text)))
    return Markup(re.sub(option, r'<span class="option">\g<0></span>', escaped))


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
    environment.filters.update(
        prose=_prose, data_url=data_url, file_stem=file_stem, standalone=standalone
    )
    return environment
