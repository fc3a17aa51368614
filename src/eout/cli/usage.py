"""Mistakes on the command line, each reported in one line that names the word at fault."""

import difflib
import re
from collections.abc import Sequence
from itertools import pairwise

from cyclopts import (
    App,
    CoercionError,
    CycloptsError,
    MissingArgumentError,
    RepeatArgumentError,
    UnusedCliTokensError,
)

from eout.errors import InputError
from eout.text import listed, quoted

_OPTION = re.compile(r"--?[^\W\d][\w-]*(?==|$)")
_NUMBERS = {float: "a number", int: "a whole number"}
_INSTEAD_OF_REPEATING = {
    "--groups": " If two columns together name a group, join them into one column.",
    "--model": " To compare models, put each one's predictions in a column and repeat --pred.",
    "--models": " Separate the learners with commas.",
}


def dispatch(app: App, words: Sequence[str]) -> int:
    """Run the command that `words` name, and return its exit status."""
    chain, apps, rest = app.parse_commands(list(words))
    see = f"See {' '.join(['eout', *chain])} --help."
    runs = apps[-1].default_command and not {*app.help_flags, *app.version_flags} & set(words)
    # The check is slow. An unknown option that has a plain word after it makes the parser fail
    # anyway, so only an option without one needs checking beforehand.
    if runs and any(
        _OPTION.match(word) and ("=" in word or following.startswith("-"))
        for word, following in pairwise([*rest, "-"])
    ):
        _check_options(apps[-1], rest, see)
    try:
        return app(words, exit_on_error=False, print_error=False) or 0
    except CycloptsError as error:
        if runs:
            _check_options(apps[-1], rest, see)
        raise InputError(f"{_reworded(error, words)} {see}") from None


def _check_options(command: App, words: Sequence[str], see: str) -> None:
    """Refuse unknown options. The parser would take them for values, which may start with `-`."""
    takes_value = {
        name: argument.hint not in (bool, bool | None)
        for argument in command.assemble_argument_collection()
        if not argument.children
        for name in argument.names
        if name.startswith("--")
    }
    awaiting = None
    for word in words:
        match = _OPTION.match(word)
        name = match[0].replace("_", "-") if match else ""
        if awaiting and name in takes_value:
            raise InputError(f"{awaiting} needs a value before {name}. {see}")
        if word == "--" and not awaiting:
            return
        if name and name not in takes_value and not awaiting:
            raise InputError(f"there is no option {name}. {_guess(name, list(takes_value)) or see}")
        awaiting = name if takes_value.get(name) and "=" not in word else None


def _guess(name: str, known: list[str]) -> str | None:
    """The option that was probably meant.

    >>> _guess("--taget", ["--task", "--target"]), _guess("--model", ["--models", "--memory"])
    ('Did you mean --target?', 'Did you mean --models?')
    """
    typed, stems = name.lstrip("-").lower(), [option[2:] for option in known]
    near = [stem for stem in stems if stem.startswith(typed)]
    near = near or difflib.get_close_matches(typed, stems, n=1, cutoff=0.7)
    return f"Did you mean {' or '.join(f'--{stem}' for stem in near)}?" if near else None


def _reworded(error: CycloptsError, words: Sequence[str]) -> str:
    argument = error.argument
    if isinstance(error, UnusedCliTokensError):
        extra = listed([quoted(word) for word in error.unused_tokens or ()])
        return (
            f"unexpected argument {extra}. Repeat an option for each of its values, and quote a "
            "pattern of files or a name with spaces."
        )
    if isinstance(error, MissingArgumentError) and argument is not None:
        if error.keyword is None and argument.name not in words:
            return f"{argument.name} is required."
        count = argument.token_count()[0]
        return f"{argument.name} needs {'a value' if count == 1 else f'{count} values'}."
    if isinstance(error, RepeatArgumentError) and error.token.keyword:
        name = error.token.keyword
        return f"{name} is given twice, but takes one value.{_INSTEAD_OF_REPEATING.get(name, '')}"
    if isinstance(error, CoercionError) and argument is not None and error.token is not None:
        typed = error.token.value
        if error.target_type in _NUMBERS:
            hint = " Write a share as 0.05, not 5%." if typed.endswith("%") else ""
            if hint and argument.name in ("--tolerance", "--range"):
                hint = " It is in the target's own units, and cannot be a percentage of the target."
            return (
                f"{argument.name} takes {_NUMBERS[error.target_type]}, not {quoted(typed)}.{hint}"
            )
    return " ".join(str(error).split())
