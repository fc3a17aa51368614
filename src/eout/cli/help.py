"""How `--help` groups and shows options. A value has the same name in every command."""

from typing import TYPE_CHECKING

from cyclopts import Group, Parameter
from cyclopts.help import DefaultFormatter, HelpEntry, HelpPanel

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions

_OPTIONS_BY_VALUE = {
    "COL": "--target --pred --score --correct --drop",
    "TABLE": "--test",
    "FILE": "--plot --points-file",
    "M": "--coins --hypotheses",
    "K": "--break-point",
    "D": "--vc-dimension --dimension",
    "PATH": "--out",
    "MODEL": "--model",
    "SHARE": "--expected-error --class-share --difference --disagreement",
    "E": "--max-error --epsilon --e-in",
    "P": "--confidence --assurance --delta --mu",
    "NAME": "--table",
    "POINTS": "--points",
}
_VALUES = {name: value for value, names in _OPTIONS_BY_VALUE.items() for name in names.split()}
_BY_TYPE = {
    "INT": "N",
    "FLOAT": "X",
}


def section(title: str, order: int) -> Parameter:
    """Annotates the options that `--help` shows in one box. The boxes are sorted by `order`."""
    return Parameter(group=Group(title, sort_key=order))


OUTPUT = section("Output", 5)


class Formatter(DefaultFormatter):
    """Cyclopts' own boxes, with our names for values and without the defaults of switches."""

    def __call__(self, console: "Console", options: "ConsoleOptions", panel: HelpPanel) -> None:
        super().__call__(console, options, panel.copy(entries=list(map(_tidied, panel.entries))))


def _tidied(entry: HelpEntry) -> HelpEntry:
    if entry.metavar is None:
        # A switch is off unless given, so only the side that changes something is worth showing.
        names = () if entry.default == "True" else entry.positive_names
        return entry.copy(positive_names=names, default=None)
    if entry.choices or entry.positional_label:
        return entry
    return entry.copy(
        metavar=_VALUES.get(entry.names[0], _BY_TYPE.get(entry.metavar, entry.metavar))
    )
