"""Where to draw each node and each arc."""

from collections import Counter
from collections.abc import Mapping
from statistics import fmean
from typing import NamedTuple

from bnsoc.bayes.network import Network
from bnsoc.bayes.relevance import arcs_of, turned

WIDEST = 14
Point = tuple[float, float]


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


class Arrangement(NamedTuple):
    boxes: dict[str, Box]
    arcs: dict[tuple[str, str], list[Point]]
    """For each parent and child, points from the bottom of the one to the top of the other."""
    size: Point


def layered_positions(network: Network) -> dict[str, tuple[float, int]]:
    """(column, row) with parents above children, and each node near those that it is linked to."""
    nodes = network.nodes
    children = turned(arcs_of(nodes))
    depth: dict[str, int] = {}
    for name in network.order:
        depth[name] = max((depth[parent] + 1 for parent in nodes[name].parents), default=0)
    for name in reversed(network.order):
        depth[name] = min((depth[child] - 1 for child in children[name]), default=depth[name])
    layers: list[list[str]] = [[] for _ in range(max(depth.values()) + 1)]
    for name in nodes:
        layers[depth[name]].append(name)
    column = {name: position - len(layer) / 2 for layer in layers for position, name in enumerate(layer)}
    for layer in (*layers, *reversed(layers)) * 4:
        layer.sort(key=lambda name: fmean(column[other] for other in (*nodes[name].parents, *children[name]) or [name]))
        column.update({name: position - len(layer) / 2 for position, name in enumerate(layer)})
    width = max(WIDEST, round(len(nodes) ** 0.5))
    rows = [layer[start :: -(-len(layer) // width)] for layer in layers for start in range(-(-len(layer) // width))]
    widest = max(map(len, rows))
    return {
        name: (position + (widest - len(row)) / 2, number)
        for number, row in enumerate(rows)
        for position, name in enumerate(row)
    }


def arrange(network: Network, heights: Mapping[str, float], width: float, gaps: Point) -> Arrangement:
    """Boxes of one `width`, with `gaps` across and down, and arcs that pass between them. The origin is top left."""
    positions = layered_positions(network)
    rows: list[list[Box]] = [[] for _ in range(max(row for _, row in positions.values()) + 1)]
    boxes, top = {}, 0.0
    for name, (column, row) in positions.items():
        if row and not rows[row]:
            top = _floor(rows[row - 1]) + gaps[1]
        boxes[name] = Box(column * (width + gaps[0]), top, width, heights[name])
        rows[row].append(boxes[name])
    lanes = [
        sorted({x for box in row for x in (box.left - gaps[0] / 2, box.left + width + gaps[0] / 2)}) for row in rows
    ]
    floors, taken, arcs = list(map(_floor, rows)), Counter[Point](), {}
    for name, child in boxes.items():
        routes = {}
        for parent in network.nodes[name].parents:
            box, first = boxes[parent], positions[parent][1]
            x = box.left + width / 2
            routes[parent] = [(x, box.top + box.height), (x, floors[first])]
            for row in range(first + 1, positions[name][1]):
                top = rows[row][0].top
                straight = width / 2 + box.left + (child.left - box.left) * (top - box.top) / (child.top - box.top)
                x = _lane(0.7 * x + 0.3 * straight if row > first + 1 else straight, lanes[row])
                aside = (0, 1, -1, 2, -2)[taken[x, top] % 5] * gaps[0] / 6
                taken[x, top] += 1
                routes[parent] += [(x + aside, top), (x + aside, floors[row])]
        for order, parent in enumerate(sorted(routes, key=lambda parent: routes[parent][-1]), 1):
            arcs[parent, name] = [*routes[parent], (child.left + width * order / (len(routes) + 1), child.top)]
    return Arrangement(boxes, arcs, (max(box.left for box in boxes.values()) + width, floors[-1]))


def _floor(row: list[Box]) -> float:
    return max(box.top + box.height for box in row)


def _lane(wanted: float, lanes: list[float]) -> float:
    """The gap in a row that is nearest, unless the arc passes outside the row."""
    return min(lanes, key=lambda x: abs(x - wanted)) if lanes[0] < wanted < lanes[-1] else wanted
