"""Small networks with each way of writing a CPT."""

import numpy as np

import bnsoc

LEVELS = ["high", "medium", "low"]
LADDER = {"weights": {"A": 2, "B": -1}, "rows": [[0.7, 0.3, 0], [0.3, 0.4, 0.3], [0.1, 0.2, 0.7]]}
NOISY = {
    "leak": [0.02, 0.08, 0.9],
    "causes": {"A": {"high": [0.5, 0.3, 0.2], "medium": [0.2, 0.3, 0.5]}, "B": {"yes": [0.1, 0.4, 0.5]}},
}
PLAIN = {
    "high": {"yes": [0.6, 0.3, 0.1], "no": [0.7, 0.3, 0]},
    "medium": {"yes": [0.3, 0.4, 0.3], "no": [0.35, 0.4, 0.25]},
    "low": {"yes": [0.1, 0.2, 0.7], "no": [0.3, 0.4, 0.3]},
}
OVERRIDE = {"medium": {"no": [0.4, 0.4, 0.2]}}
FORMS = {
    "plain": {"table": PLAIN},
    "ladder": {"ladder": LADDER},
    "overridden ladder": {"ladder": LADDER, "table": OVERRIDE},
    "noisy-MAX": {"noisy_max": NOISY},
}


def network(a=LEVELS, b=("yes", "no"), y=("bad", "mild", "none"), parents=("A", "B"), **cpt):
    """Y given A and B."""
    child = {"states": y, "parents": parents, "cpt": {"given": ["A", "B"], "states": ["bad", "mild", "none"], **cpt}}
    return bnsoc.Network({"A": {"states": a}, "B": {"states": b}, "Y": child})


def by_name(one, tables):
    """Y's tables, with their last three axes in the order that `network` has by default."""
    if one.nodes["Y"].parents != ("A", "B"):
        tables = np.swapaxes(tables, -3, -2)
    for axis, (node, states) in enumerate({"A": LEVELS, "B": ["yes", "no"], "Y": ["bad", "mild", "none"]}.items(), -3):
        tables = tables.take([one.nodes[node].states.index(state) for state in states], axis)
    return tables


def doubted():
    effect = {"table": {"high": [0.7, 0.3, 0], "medium": "c", "low": [0.2, 0.3, 0.5]}, "confidence": {"high": 8}}
    return bnsoc.Network(
        {"M": {"states": ["high", "medium", "low"]}, "E": {"states": list("abc"), "parents": ["M"], "cpt": effect}}
    )
