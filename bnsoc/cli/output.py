"""Tables go to standard output; notices and progress bars go to standard error."""

from __future__ import annotations

import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bnsoc.cli.arguments import Format

if TYPE_CHECKING:
    import pandas as pd

_PATIENCE = 0.5
"""Seconds of work before a progress bar appears."""


def _harmless(text: str) -> str:
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "\ufffd", text)


def note(text: str) -> None:
    print(_harmless(text), file=sys.stderr)


def for_people(format: Format) -> bool:
    return format in (Format.table, Format.markdown)


def say(text: str, format: Format = Format.table) -> None:
    """Words around a table, which are kept out of CSV and JSON."""
    from bnsoc.reports.text import escape_markdown

    text = f"{escape_markdown(text)}\n" if format == Format.markdown else text
    print(_harmless(text), file=sys.stdout if for_people(format) else sys.stderr)


def show(table: pd.DataFrame, format: Format = Format.table) -> None:
    from bnsoc.reports.text import aligned

    if for_people(format):
        sys.stdout.writelines(aligned(table, markdown=format == Format.markdown))
    else:
        stream([table], format)


def stream(chunks: Iterable[pd.DataFrame], format: Format) -> None:
    from bnsoc.files.csv_writer import write_csv
    from bnsoc.reports.text import json_records

    if format == Format.csv:
        sys.stdout.flush()
        write_csv(chunks, sys.stdout.buffer)
    else:
        sys.stdout.writelines(json_records(chunks))


@contextmanager
def progress_bar(description: str) -> Iterator[Callable[[float], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, redirect_stdout=False, disable=not console.is_terminal)
    task, due = bar.add_task(description, total=1), time.monotonic() + _PATIENCE

    def update(share: float) -> None:
        nonlocal due
        if (now := time.monotonic()) > due:
            due = now + 0.1
            bar.start()
            bar.update(task, completed=share)

    try:
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
