"""Random networks, and slow plain answers to hold the engine against."""

import gzip
import itertools
import warnings
from importlib import resources
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import bnsoc
from bnsoc.bayes.setting import with_keys
from bnsoc.bayes.uncertainty import draw_rows, expand_rows

with warnings.catch_warnings():
    warnings.simplefilter("ignore", FutureWarning)
    from pgmpy.inference import VariableElimination

ROOT = Path(__file__).parents[1]


def random_network(seed, size=7, zeros=0.0, names=None, states=None):
    """Nodes are declared in a shuffled order, with 2 to 4 states and up to three parents."""
    rng = np.random.default_rng(seed)
    names = list(rng.permutation(names)[:size].tolist()) if names else [f"N{number}" for number in range(size)]
    nodes = {}
    for position, name in enumerate(names):
        count = int(rng.integers(2, 5))
        own = rng.permutation(states)[:count].tolist() if states else [f"s{state}" for state in rng.permutation(count)]
        parents = [names[parent] for parent in rng.permutation(position)[: rng.integers(0, 4)]]
        table = rng.dirichlet(np.ones(count), [len(nodes[parent].states) for parent in parents])
        table = np.where((rng.random(table.shape) < zeros) & (table < table.max(axis=-1, keepdims=True)), 0, table)
        nodes[name] = bnsoc.Node(
            states=own, parents=parents, cpt=bnsoc.Cpt(table=table / table.sum(axis=-1, keepdims=True))
        )
    return bnsoc.Network({names[position]: nodes[names[position]] for position in rng.permutation(size)})


def joint(network):
    """The whole joint distribution, with an axis per node."""
    axes = {name: axis for axis, name in enumerate(network.nodes)}
    operands = [
        (network.tables[name].probabilities, [axes[one] for one in (*node.parents, name)])
        for name, node in network.nodes.items()
    ]
    return np.einsum(*itertools.chain(*operands), list(axes.values()))


def enumerated(network, target, evidence):
    """The posterior from the joint; NaN where the evidence is impossible."""
    table, names = joint(network), list(network.nodes)
    for node, state in evidence.items():
        table = np.moveaxis(
            np.moveaxis(table, names.index(node), -1) * (np.array(network.nodes[node].states) == state),
            -1,
            names.index(node),
        )
    marginal = table.sum(axis=tuple(axis for axis, name in enumerate(names) if name != target))
    return marginal / marginal.sum() if marginal.sum() else np.full(len(marginal), np.nan)


def by_pgmpy(model, target, evidence=None):
    return VariableElimination(model).query([target], evidence, show_progress=False).values


def sample(network, count, seed, blanks=0.0):
    rng, codes = np.random.default_rng(seed), {}
    for name in network.order:
        cumulative = network.tables[name].probabilities.cumsum(axis=-1)[
            tuple(codes[one] for one in network.nodes[name].parents)
        ]
        codes[name] = (cumulative <= rng.random((count, 1)) * cumulative[..., -1:]).sum(axis=-1)
    cases = pd.DataFrame({name: np.array(node.states)[codes[name]] for name, node in network.nodes.items()})
    return cases.mask(rng.random(cases.shape) < blanks)


def bnlearn(name):
    path = Path(f"{name}.bif")
    path.write_bytes(gzip.decompress((resources.files("pgmpy") / f"utils/example_models/{name}.bif.gz").read_bytes()))
    return path


def refusal(action, *arguments, **options):
    """The message of the BnsocError that a call must raise."""
    with pytest.raises(bnsoc.BnsocError) as caught:
        action(*arguments, **options)
    return str(caught.value)


def means(result, measure):
    """A row per policy and a column per step."""
    return result.table.pivot_table(measure, "policy", "step", observed=True)


def assert_same_network(found, expected, tolerance=0.0):
    assert set(found.nodes) == set(expected.nodes)
    for name, node in expected.nodes.items():
        assert (found.nodes[name].states, found.nodes[name].parents) == (node.states, node.parents)
        np.testing.assert_allclose(
            found.tables[name].probabilities, expected.tables[name].probabilities, rtol=0, atol=tolerance
        )


def yes_no(outputs=None, **nodes):
    """A network of yes/no nodes. Each has its chance of yes, or its parents and those chances nested by them."""
    declared = {}
    for name, given in nodes.items():
        if isinstance(given, dict):
            declared[name] = given
            continue
        parents, chances = given if isinstance(given, tuple) else ([], given)
        table = np.stack([chances, np.subtract(1, chances)], axis=-1)
        declared[name] = {"states": ["yes", "no"], "parents": parents, "cpt": {"table": table}}
    return bnsoc.Network(declared, outputs=outputs)


def with_key(network, key, value, place=None):
    return with_keys(network, [(key, value, place)])


def draw_tables(network, seed, draws, confidence=None, settings=None, swept=None):
    """(draws, *table) for each node that varies."""
    return expand_rows(network, draw_rows(network, seed, draws, confidence, settings, swept), settings, swept)


def sample_network(network, seed, draw, confidence=None):
    """The network at one draw."""
    drawn = draw_tables(network, seed, [draw], confidence)
    return network.with_probabilities({node: tables[0] for node, tables in drawn.items()})


def files_here():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def texts_here(pattern="*"):
    return {path.as_posix(): path.read_text("utf-8") for path in Path().rglob(pattern) if path.is_file()}
