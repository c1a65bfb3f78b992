"""Where to draw each node."""

from statistics import fmean

from bnsoc.bayes.network import Network

WIDEST = 14


def layered_positions(network: Network) -> dict[str, tuple[float, int]]:
    """(column, row) with parents above children, and each node near those that it is linked to."""
    nodes = network.nodes
    children: dict[str, list[str]] = {name: [] for name in nodes}
    depth: dict[str, int] = {}
    for name in network.order:
        depth[name] = max((depth[parent] + 1 for parent in nodes[name].parents), default=0)
        for parent in nodes[name].parents:
            children[parent].append(name)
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
