"""The look of every figure, and its bytes. Users' text is never read as mathematics."""

import io
import math
import textwrap
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import TightLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullFormatter

from bnsoc.core.errors import BnsocError, Place
from bnsoc.files.disk import label

Panel = Callable[[Axes], None]

INK, GREY, FAINT = "#22303c", "#66717c", "#c9d1d9"
PIXELS_PER_INCH = 96
MAX_PANELS = 24
WIDE, NARROW = 860, 350
"""The widths of a main figure, in CSS pixels, on a desk or paper and on a phone."""
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#6f4c9b", "#e69f00", "#56b4e9", "#cc79a7", "#555555", "#8c6d31", "#999933")
_STYLE: dict[Any, Any] = {
    "text.parse_math": False,
    "font.size": 10,
    "axes.titlesize": 11,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#8a949e",
    "axes.formatter.useoffset": False,
    "axes.axisbelow": True,
    "axes.labelcolor": INK,
    "text.color": INK,
    "xtick.color": GREY,
    "ytick.color": GREY,
    "grid.color": "#e9edf0",
    "axes.titley": 1.0,  # spares a search for what the title might overlap
    "axes.formatter.limits": (-7, 10),
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "bnsoc",
}


_DASHES = ((5, 1.5), (1.2, 1.4), (5, 1.5, 1.2, 1.5), (2.5, 2.5), (9, 2), (5, 1.5, 1.2, 1.5, 1.2, 1.5), (1.2, 3))
_drawing = threading.RLock()  # matplotlib's settings are shared by all threads


class Line(NamedTuple):
    """How one policy looks in every figure. Dashes tell lines apart in black and white, and where they coincide."""

    name: str
    colour: str
    dashes: tuple[float, ...] = ()
    stressed: bool = False

    @property
    def style(self) -> dict[str, Any]:
        return {
            "color": self.colour,
            "linestyle": (0, self.dashes) if self.dashes else "-",
            "linewidth": 3 if self.stressed else 1.7,
            "zorder": 2 if self.stressed else 3,
        }


def colour(position: int) -> str:
    return COLOURS[position % len(COLOURS)]


def dashes(position: int) -> tuple[float, ...]:
    return _DASHES[position % len(_DASHES)]


def wrapped(text: str, inches: float, points: float = 10, lines: int = 3) -> str:
    """Broken to fit a width, for letters of an average width in a font of that size."""
    return textwrap.fill(text, max(int(inches * 72 / (0.57 * points)), 8), max_lines=lines, placeholder="\u2026")


@contextmanager
def styled() -> Iterator[None]:
    with _drawing, matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied|Tight layout not applied")
        yield


class Picture(Figure):
    """A figure that keeps its look wherever it is drawn, and shows in a notebook without pyplot."""

    def draw(self, renderer: Any) -> None:
        with styled():
            super().draw(renderer)

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return image(self, "png"), {"width": round(self.get_figwidth() * PIXELS_PER_INCH)}


def grid_of(panels: Sequence[Panel], legend: Sequence[Line] = (), size: tuple[float, float] = (3.7, 2.8)) -> Figure:
    columns = len(panels) if len(panels) <= 3 else 2 if len(panels) == 4 else 4 if len(panels) in (7, 8) else 3
    rows = math.ceil(len(panels) / columns)
    width = size[0] * columns if columns > 1 else max(size[0], 6)
    across = max(min(int(width * 10 / (max((len(line.name) for line in legend), default=0) + 7)), len(legend)), 1)
    above = 0.27 * math.ceil(len(legend) / across) if len(legend) > 1 else 0
    with styled():
        figure = Picture((width, size[1] * rows + above + 0.2), layout="constrained")
        for position, panel in enumerate(panels, 1):
            panel(figure.add_subplot(rows, columns, position))
        if len(legend) > 1:
            handles = [Line2D([], [], **line.style) for line in legend]
            names = [line.name for line in legend]
            figure.legend(handles, names, loc="outside upper center", ncols=across, handlelength=2.6)
    return figure


def main_height(width: float) -> float:
    return max(0.58 * width, 330)


def chart(panel: Panel, width: float, height: float, legend: Sequence[Line] = ()) -> Figure:
    """One panel, sized in CSS pixels, with a legend below that size. It is laid out once, to be quick to draw."""
    inches = width / PIXELS_PER_INCH
    names = [wrapped(line.name, inches - 0.8) for line in legend]
    across = max(int(inches * 12 / (max(map(len, names), default=0) + 7)), 1)
    rows = math.ceil(len(names) / across) + sum(name.count("\n") for name in names)
    below = 0.22 * rows + 0.1 if len(names) > 1 else 0
    with styled():
        figure = Picture((inches, height / PIXELS_PER_INCH + below))
        panel(figure.add_subplot())
        TightLayoutEngine(pad=0.4, rect=(0, below / figure.get_figheight(), 1, 1)).execute(figure)
        if below:
            handles = [Line2D([], [], **line.style) for line in legend]
            figure.legend(handles, names, loc="lower center", ncols=across, columnspacing=1, borderaxespad=0)
    return figure


def log_scale(axes: Axes, which: str) -> None:
    getattr(axes, f"set_{which}scale")("log")
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())


def image(figure: Figure, kind: str) -> bytes:
    file = io.BytesIO()
    dots = min(150, 8000 / max(figure.get_size_inches()))
    with styled():
        figure.savefig(file, format=kind, dpi=dots, facecolor="white", metadata={"Date": None} if kind == "svg" else {})
    return file.getvalue()


def image_kind(path: Path) -> str:
    if path.suffix.lower() not in (".svg", ".png"):
        raise BnsocError("a picture's name ends in .svg or .png", Place(label(path)))
    return path.suffix.lower()[1:]
