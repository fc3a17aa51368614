"""The groups of options as command-line flags. Each option is declared in its own group."""

from dataclasses import field, fields, make_dataclass
from typing import TYPE_CHECKING, Annotated, Any, get_type_hints

from cyclopts import Group, Parameter

from eout.holdout.options import SplitOptions
from eout.measures.options import ClaimOptions
from eout.options import Flag
from eout.search.options import SearchOptions
from eout.source.resources import Resources
from eout.table.options import ReadOptions


def _flags(options: type[Any], title: str, order: int) -> Any:
    """The type of a command's parameter that takes a whole group, with one flag for each field."""
    group, hints = Group(title, sort_key=order), get_type_hints(options)
    flags: dict[str, Flag] = {one.name: one.metadata["flag"] for one in fields(options)}

    def declared(name: str, default: Any) -> tuple[str, Any, Any]:
        flag, hint = flags[name], flags[name].typed or hints[name]
        switch = hint in (bool, bool | None) and default is not False
        parameter = Parameter(
            help=flag.help,
            group=group,
            metavar=flag.value,
            negative=f"--no-{name}" if switch else (),
            allow_leading_hyphen=flag.hyphen,
            show_default=default not in (None, ()),
        )
        return name, Annotated[hint, parameter], field(default=default)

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
    Running = _flags(Resources, "Running", 40)
    Reading = _flags(ReadOptions, "Reading the table (an ordinary file needs none of these)", 100)

SEARCH, SPLIT, CLAIMS = SearchOptions(), SplitOptions(), ClaimOptions()
RUNNING, READING = Resources(), ReadOptions()
