"""The command line: parse, call the library, print. Each command imports what it needs, so that all start quickly."""

import functools
import logging
import os
import sys
from collections.abc import Callable
from typing import Annotated, Any

import typer

import bnsoc
from bnsoc.cli import calibrating, catalogue, checking, editing, fitting, opening, questions, running, sensitivity
from bnsoc.cli.output import note
from bnsoc.cli.signals import stop_promptly
from bnsoc.core.errors import BnsocError

app = typer.Typer(
    help="Populations of Bayesian-network agents. NETWORK and STUDY are a path, or the name of a bundled one.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)


class _Notices(logging.Handler):
    """Does not repeat itself, as where `diff` meets one thing in both versions."""

    last = ""

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) != self.last:
            note(message)
        self.last = message


def _reporting(command: Callable[..., None]) -> Callable[..., None]:
    @functools.wraps(command)
    def run(*arguments: Any, **options: Any) -> None:
        logger, notices = logging.getLogger("bnsoc"), _Notices()
        logger.addHandler(notices)
        propagate, logger.propagate = logger.propagate, False
        try:
            command(*arguments, **options)
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as `head`, has enough
        except (BnsocError, OSError, MemoryError) as error:
            note(f"out of memory: {error}" if isinstance(error, MemoryError) else str(error))
            raise typer.Exit(1) from None
        finally:
            logger.removeHandler(notices)
            logger.propagate = propagate

    return run


def _show_version(asked: bool) -> None:
    if asked:
        print(f"bnsoc {bnsoc.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Print the version.", callback=_show_version, is_eager=True)
    ] = False,
) -> None:
    pass


_COMMANDS: dict[str, Callable[..., None]] = {
    "list": catalogue.list_bundled,
    "copy": catalogue.copy,
    "open": opening.open_workbench,
    "check": checking.check,
    "scenarios": questions.scenarios,
    "query": questions.query,
    "run": running.run,
    "sensitivity": sensitivity.sensitivity,
    "calibrate": calibrating.calibrate,
    "convert": editing.convert,
    "diff": editing.diff,
    "pool": editing.pool,
    "fit": fitting.fit,
    "draw": editing.draw,
    "schema": catalogue.schema,
}
for _name, _command in _COMMANDS.items():
    app.command(_name)(_reporting(_command))


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    stop_promptly()
    app(prog_name="bnsoc")
