"""The groups of options as command-line flags. Each option is declared in its own group."""

from dataclasses import field, fields, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

from cyclopts import Parameter

from eout.cli.help import section
from eout.holdout.options import SplitOptions
from eout.measures.options import ClaimOptions
from eout.options import Flag
from eout.search.options import SearchOptions
from eout.source.resources import Resources
from eout.table.options import ReadOptions

# The claims are too many for one box of the help, so these options have boxes of their own.
_OWN_SECTIONS = {
    **dict.fromkeys(("positive", "measure", "by"), section("Measures and subgroups", 31)),
    **dict.fromkeys(("cost", "guarantee", "threshold"), section("Costs and decision rules", 32)),
    **dict.fromkeys(("max_error", "require"), section("Gates (exit status 3 if not met)", 33)),
}


def _flags(options: type[Any], title: str, order: int) -> Any:
    """The type of a command's parameter that takes a whole group, with one flag for each field."""
    usual, hints = section(title, order), get_type_hints(options)
    flags: dict[str, Flag] = {one.name: one.metadata["flag"] for one in fields(options)}

    def declared(name: str, default: Any) -> tuple[str, Any, Any]:
        flag, hint = flags[name], flags[name].typed or hints[name]
        switch = hint in (bool, bool | None) and default is not False
        parameter = Parameter(
            help=flag.help,
            metavar=flag.value,
            negative=f"--no-{name}" if switch else (),
            allow_leading_hyphen=flag.hyphen,
            show_default=default not in (None, ()),
        )
        return (
            name,
            Annotated[hint, _OWN_SECTIONS.get(name, usual), parameter],
            field(default=default),
        )

    def parsed(cls: type, **typed: Any) -> Any:
        """The command is given the group itself, with each value in its Python form."""
        return options(**{name: flags[name].parse(value) for name, value in typed.items()})

    declarations = [declared(one.name, one.default) for one in fields(options)]
    typed = make_dataclass(options.__name__, declarations, namespace={"__new__": parsed})
    # Cyclopts takes a class for a built-in one if its module is `types`, the default here.
    typed.__module__ = __name__
    return Annotated[typed, Parameter(name="*")]


if TYPE_CHECKING:
    Search = SearchOptions
    Split = SplitOptions
    Claims = ClaimOptions
    Running = Resources
    Reading = ReadOptions
else:
    Search = _flags(SearchOptions, "Choosing the model", 10)
    Split = _flags(SplitOptions, "The hold-out", 20)
    Claims = _flags(ClaimOptions, "The certificate", 30)
    Running = _flags(Resources, "Cores and memory", 40)
    Reading = _flags(ReadOptions, "Reading the table (an ordinary file needs none of these)", 100)

SEARCH, SPLIT, CLAIMS = SearchOptions(), SplitOptions(), ClaimOptions()
RUNNING, READING = Resources(), ReadOptions()
