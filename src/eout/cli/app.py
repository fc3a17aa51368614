"""The `eout` command: finds the subcommand and turns its outcome into an exit status."""

import os
import sys
from collections.abc import Sequence

from cyclopts import App, CycloptsError, Parameter

import eout
from eout.cli.output import BAD_INPUT, INTERRUPTED, complain
from eout.errors import InputError

COMMANDS = {
    "demo": "Fit and certify a model on a small built-in table.",
    "fit": "Choose columns and a model, train, certify and report.",
    "predict": "Apply a saved model to new rows.",
    "certify": "Certify and compare anyone's predictions.",
    "plan": "Work out how many rows a claim needs.",
    "inspect": "Show how a file is read, and what looks wrong with it.",
    "export": "Write a saved model as SQL.",
    "theory": "Run the bounds, growth functions and algorithms of learning theory.",
}


def build(running: str | None = None) -> App:
    """The command tree. A command's module is imported only when it runs, to start quickly."""
    app = App(
        name="eout",
        help="From a raw table to a model with a certified out-of-sample error.\n\n"
        "Example: eout fit loans.csv --target default",
        version=eout.__version__,
        help_format="plaintext",
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for order, (name, summary) in enumerate(COMMANDS.items()):
        # A summary given here would replace the command's own, fuller help.
        text = None if name == running else summary
        app.command(f"eout.cli.{name}:command", name=name, help=text, sort_key=order)
    return app


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        status = build(next(iter(words), None))(words, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except CycloptsError as error:
        complain(" ".join(str(error).split()) + " See --help.")
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has all it wants. Python would complain again on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status or 0


def run() -> None:
    """The console script."""
    sys.exit(main())
