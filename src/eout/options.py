"""How an option is declared: once, as a field of a frozen group, for Python and the command line.

The groups are `ReadOptions`, `SearchOptions`, `SplitOptions`, `ClaimOptions` and `Resources`.
Each checks its own values, so that the code which is given one can trust it.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields
from typing import Any, TypeVar

Value = TypeVar("Value")
Group = TypeVar("Group")


@dataclass(frozen=True)
class Flag:
    """How an option appears on the command line.

    `value` names its value in the help. `typed` is its type there, where Python takes more forms
    than can be typed, and `parse` turns what was typed into the Python form. With `hyphen`, a
    value may begin with one.
    """

    help: str
    value: str | None = None
    typed: Any = None
    parse: Callable[[Any], Any] = lambda typed: typed
    hyphen: bool = False


def option(default: Value, help: str, value: str | None = None, **flag: Any) -> Value:
    """A field of a group of options. The keywords are those of `Flag`."""
    return field(default=default, metadata={"flag": Flag(help, value, **flag)})


def grouped(group: type[Group], given: Mapping[str, Any]) -> Group:
    """One group of options, from keywords that may belong to several."""
    names = [one.name for one in fields(group)]  # type: ignore[arg-type]
    return group(**{name: given[name] for name in names if name in given})


def keywords(*groups: Any) -> dict[str, Any]:
    """The options of these groups as the keywords of a Python function."""
    return {one.name: getattr(group, one.name) for group in groups for one in fields(group)}
