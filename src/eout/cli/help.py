"""How `--help` shows an option. Its value has the same name in every command, as in the manual."""

from typing import TYPE_CHECKING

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
    "SHARE": "--expected-error --difference --disagreement",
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


class Formatter(DefaultFormatter):
    """The usual boxes, with tidied entries."""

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
