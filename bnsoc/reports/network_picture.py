"""The DAG, with each node's posterior as bars."""

import textwrap

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch

from bnsoc.bayes.cases import Settings
from bnsoc.bayes.layout import layered_positions
from bnsoc.bayes.network import Network
from bnsoc.core.errors import TooLargeError
from bnsoc.reports.canvas import INK, colour, styled

MOST_NODES = 1500
MOST_STATES = 8
_WIDTH, _LINE, _GAP = 2.1, 0.2, 0.5
"""In inches."""
Box = tuple[float, float, float, float]


def draw_network(network: Network, evidence: Settings = None) -> Figure:
    if len(network.nodes) > MOST_NODES:
        raise TooLargeError(f"a picture may have {MOST_NODES:,} nodes, and this network has {len(network.nodes):,}")
    posteriors, positions = network.query(evidence=evidence), layered_positions(network)
    observed = network.node_names(list(evidence or ()))
    shown = {
        name: answer if len(answer) <= MOST_STATES else answer.nlargest(MOST_STATES)
        for name, answer in posteriors.items()
    }
    titled = 1 + any(node.label for node in network.nodes.values())
    pitch = _LINE * (titled + 0.6 + max(map(len, shown.values()))) + _GAP * 1.3
    boxes = {
        name: (column * (_WIDTH + _GAP / 2), row * pitch, _WIDTH, _LINE * (titled + 0.6 + len(shown[name])))
        for name, (column, row) in positions.items()
    }
    width, height = (max(box[axis] + box[axis + 2] for box in boxes.values()) for axis in (0, 1))
    with styled():
        figure = Figure((width + 0.6, height + 0.6))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.3, width + 0.3), ylim=(height + 0.3, -0.3))
        axes.set_axis_off()
        shapes: list[tuple[Box, str, str]] = []
        for name, (left, top, _, _) in boxes.items():
            node, tint = network.nodes[name], colour(int(name in observed))
            shapes.append((boxes[name], "#fdf3ec" if name in observed else "#f7f9fb", tint))
            more = f" ({MOST_STATES} of {len(node.states)})" if len(node.states) > MOST_STATES else ""
            _write(axes, left + 0.08, top + _LINE * 0.7, _short(name, 24 - len(more)) + more, weight="bold", size=9)
            if node.label:
                _write(axes, left + 0.08, top + _LINE * 1.55, _short(node.label, 32), size=8, style="italic")
            for line, (state, probability) in enumerate(shown[name].items()):
                middle = top + _LINE * (titled + 0.8 + line)
                shapes.append(((left + 0.95, middle - 0.06, 0.68, 0.12), "#e3e8ed", "none"))
                shapes.append(((left + 0.95, middle - 0.06, 0.68 * probability, 0.12), tint, "none"))
                _write(axes, left + 0.08, middle, _short(state, 13), size=8)
                _write(
                    axes, left + _WIDTH - 0.05, middle, f"{probability:.1%}".replace("100.0", "100"), size=8, ha="right"
                )
            _draw_links(axes, boxes[name], [boxes[parent] for parent in node.parents], pitch)
        corners = [[(x, y), (x + w, y), (x + w, y + h), (x, y + h)] for (x, y, w, h), _, _ in shapes]
        _, faces, edges = zip(*shapes, strict=True)
        axes.add_collection(PolyCollection(corners, facecolors=faces, edgecolors=edges, zorder=2), autolim=False)
    return figure


def _short(text: str, letters: int) -> str:
    text = textwrap.shorten(text, 10_000)
    return text if len(text) <= letters else text[: letters - 1] + "\u2026"


def _write(axes: Axes, x: float, y: float, text: str, **style: object) -> None:
    axes.text(x, y, text, {"color": INK, "va": "center", "zorder": 3, **style})


def _draw_links(axes: Axes, child: Box, parents: list[Box], pitch: float) -> None:
    for order, (left, top, width, height) in enumerate(sorted(parents), 1):
        start, end = (left + width / 2, top + height), (child[0] + child[2] * order / (len(parents) + 1), child[1])
        # A link that skips a row bows out, so that it is not lost behind the nodes between.
        bend = (0.25 if start[0] <= end[0] else -0.25) * (child[1] - top > 1.5 * pitch)
        style = {"arrowstyle": "-|>", "mutation_scale": 12, "color": "#6b7782", "connectionstyle": f"arc3,rad={bend}"}
        axes.add_artist(FancyArrowPatch(start, end, shrinkA=0, shrinkB=1, zorder=1, **style))  # type: ignore[arg-type]
