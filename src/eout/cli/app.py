"""The `eout` command: finds the subcommand and turns its outcome into an exit status."""

import errno
import gc
import io
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING

import eout
from eout.cli.output import BAD_INPUT, INTERRUPTED, complain, reporting_failure
from eout.errors import InputError
from eout.learners.loading import PROCESS

if TYPE_CHECKING:
    from cyclopts import App

JOBS = {
    "Build a model": {
        "demo": "Fit and certify a model on a small built-in table.",
        "inspect": "Show how a file is read, and what looks wrong with it.",
        "fit": "Choose columns and a model, train, certify and report.",
    },
    "Use a saved model": {
        "predict": "Apply a saved model to new rows.",
        "export": "Write a saved model as SQL, ONNX or a scorecard.",
        "monitor": "Watch a model for rising error and data drift, batch by batch.",
    },
    "Test any model": {
        "plan": "Work out how many rows a claim needs.",
        "label": "Choose the rows that a person should label.",
        "certify": "Certify and compare anyone's predictions.",
    },
    "Teach and learn": {"theory": "Run the bounds and algorithms of learning theory."},
}
COMMANDS = {name: summary for commands in JOBS.values() for name, summary in commands.items()}


def build(running: str | None = None) -> "App":
    """The command tree. A command's module is imported only when it runs, to start quickly."""
    from cyclopts import App, Group, Parameter

    from eout.cli.help import Formatter

    app = App(
        name="eout",
        help="From a raw table to a model with a certified out-of-sample error.\n\n"
        "Example: eout fit loans.csv --target default",
        version=eout.__version__,
        help_format="plaintext",
        help_formatter=Formatter(),
        group_parameters=Group("Options", sort_key=0),
        default_parameter=Parameter(negative=(), json_list=False, json_dict=False),
        result_action="return_value",
        suppress_keyboard_interrupt=False,
    )
    for place, (job, commands) in enumerate(JOBS.items()):
        group = Group(job, sort_key=place)
        for order, (name, summary) in enumerate(commands.items()):
            # A summary given here would replace the command's own, fuller help.
            text = None if name == running else summary
            module = f"eout.cli.{name}:command"
            app.command(module, name=name, help=text, group=group, sort_key=order)
    options = Group("Options", sort_key=len(JOBS))
    app["--help"].group = app["--version"].group = options
    return app


@contextmanager
def _interruptible() -> Iterator[None]:
    """After Ctrl-C, any error is the interruption: compiled code may raise its own in its place."""
    usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not usual or threading.current_thread() is not threading.main_thread():
        yield
        return
    pressed = False

    def interrupt(*_: object) -> None:
        nonlocal pressed
        pressed = True
        raise KeyboardInterrupt

    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception as error:
        if pressed:
            raise KeyboardInterrupt from error
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    words = list(sys.argv[1:] if arguments is None else arguments)
    try:
        # Imported here, so that Ctrl-C during the import is caught too.
        from eout.cli.usage import dispatch

        with _interruptible():
            status = dispatch(build(next(iter(words), None)), words)
        with suppress(BrokenPipeError), reporting_failure():
            sys.stdout.flush()
    except InputError as error:
        complain(str(error))
        return BAD_INPUT
    except KeyboardInterrupt:
        complain("interrupted.")
        return INTERRUPTED
    except BrokenPipeError:
        # The reader of a stream of data, such as `head`, has all that it wants.
        return 0
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EFBIG, errno.EDQUOT):
            raise
        complain(
            f"cannot write {error.filename or 'the output'}: {error.strerror}. Free some space."
        )
        return BAD_INPUT
    return status


def run() -> None:
    """The console script."""
    # Importing NumPy, Polars and scikit-learn makes many objects that all live to the end.
    # Looking for garbage among them, as they come and again on exit, takes a tenth of a short run.
    gc.set_threshold(100_000)
    PROCESS.is_the_command = True
    # A stream that the shell has closed is None.
    sys.stdout = sys.stdout or io.TextIOWrapper(io.BytesIO(), "utf-8")
    sys.stderr = sys.stderr or io.StringIO()
    status = main()
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            # Python would try again on exit, and turn that failure into the exit status.
            with suppress(OSError):
                stream.close()
    gc.freeze()
    sys.exit(status)
