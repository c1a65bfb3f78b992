"""What makes two studies one model, so that a posterior of the first holds for the second."""

import hashlib
import inspect
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.written import written_cpt
from bnsoc.core.errors import BnsocError, Problems
from bnsoc.core.parameters import Parameters, kind_of
from bnsoc.graphs.influence import Influence
from bnsoc.studies.dials import cpt_path
from bnsoc.studies.drafts import Drafting, network_key
from bnsoc.studies.drawn_graphs import Recipe
from bnsoc.studies.draws import Prior
from bnsoc.studies.overrides import Change
from bnsoc.studies.people import people_of

Facts = Iterator[tuple[str, str]]


def identity_of(drafting: Drafting, priors: Mapping[str, Prior], end: int = 0) -> dict[str, str]:
    """By dotted key, and by what files hold, not what they are called. Each uncertain key stands at one `end`.

    Policies, the sweep, costs, steps, replicates and what is recorded or compared are no part of it.
    """
    ends = [(key, prior.ends[end], None) for key, prior in priors.items() if cpt_path(key) is None]
    try:
        return dict(_of_design(drafting, None, ends))
    except BnsocError:  # the study's own keys may be no more than a place for the policies'
        return dict(_of_design(drafting, drafting.spec.policy_names[0], ends))


def _of_design(drafting: Drafting, policy: str | None, ends: Sequence[Change]) -> Facts:
    design = drafting.design(policy, (), ends)
    network = drafting.network(design)
    population, graphs = people_of(design, {}, network, drafting.inputs, Problems())
    yield "agents", str(population.size)
    for key in ("traits", "standing", "rule"):
        yield from (fact for fact in _facts(key, getattr(design, key)) if fact[0] != network_key(design.rule))
    if design.survey:
        answers = [part for name, codes in population.answers.items() for part in (population.states[name], codes)]
        yield "survey", _digest(list(population.answers), *answers, population.weights, population.drawn_by)
    for name, graph in graphs.items():
        yield from _facts(f"graphs.{name}", graph.kind if isinstance(graph, Recipe) else graph)
    lasting = any(isinstance(graph, Recipe) and graph.kind.fixed for graph in graphs.values())
    if lasting or population.drawn_by is not None:  # the seed then says which graph, or which weights, are meant
        yield "seed", str(design.seed)
    if network:
        yield from _of_network(network)


def _of_network(network: Network) -> Facts:
    for name, node in network.nodes.items():
        table, written = node.table, written_cpt(network, name)
        layout = written.names, written.given, sorted(table.monotone.items())
        numbers = table.probabilities, table.confidence, written.rows
        meaning = node.states, node.parents, node.scores, node.bands and dict(node.bands)
        yield f"cpts.{name}", _digest(meaning, layout, *numbers)


def _facts(key: str, value: Any) -> Facts:
    """A key that has its default is left out, so that a key which a later version adds makes no difference."""
    if isinstance(value, Parameters):
        yield key, kind_of(type(value))
        for name, field in type(value).model_fields.items():
            if not (name == "cost" and type(value).__module__.startswith("bnsoc.")):
                own, default = (_facts(f"{key}.{name}", one) for one in (getattr(value, name), field.default))
                facts = list(own)
                yield from facts if field.is_required() or facts != list(default) else ()
    elif isinstance(value, Mapping | list | tuple):
        for part, inner in value.items() if isinstance(value, Mapping) else enumerate(value):
            yield from _facts(f"{key}.{part}", inner)
    elif isinstance(value, Influence):
        yield key, _digest(value.bounds, *value.incoming, value.diagonal)
    elif isinstance(value, Network):
        yield key, _digest(list(_of_network(value)))
    elif isinstance(value, int | float) and not isinstance(value, bool):
        yield key, f"{value:.12g}"
    elif hasattr(value, "__array__"):
        yield key, _digest(np.asarray(value))
    elif inspect.isroutine(value) or isinstance(value, type):
        yield key, value.__name__
    elif hasattr(value, "observe"):  # a rule that is a plain class
        yield key, kind_of(type(value))
        yield from _facts(key, {name: one for name, one in getattr(value, "__dict__", {}).items() if name[0] != "_"})
    else:
        yield key, type(value).__name__ if " at 0x" in str(value) else str(value)


def _digest(*parts: Any) -> str:
    """Numbers count to single precision, beyond which machines and file formats differ."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, np.ndarray) and part.dtype.kind in "biuf":
            kind = "<f4" if part.dtype.kind == "f" else "<i8"
            digest.update(np.nan_to_num(part, nan=-1).astype(kind).tobytes())
        else:
            digest.update(repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return f"sha256 {digest.hexdigest()[:16]}"
