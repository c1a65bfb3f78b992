"""A design's agents: how many, who they are, and how they stand in its graphs."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bnsoc.bayes.cases import bind_columns, encode_column, place_of_row
from bnsoc.bayes.network import Network
from bnsoc.core.arrays import Floats, Ints, code_type
from bnsoc.core.errors import BnsocError, Place, Problems, at, notify
from bnsoc.core.names import find, fold, listing, match
from bnsoc.files import tables
from bnsoc.files.ties import read_matrix, read_ties
from bnsoc.graphs.edge_list import EdgeList
from bnsoc.graphs.influence import Influence
from bnsoc.graphs.kinds import File, Gamma, Generated
from bnsoc.simulation.population import Binding, Population
from bnsoc.studies.design import Design, Survey
from bnsoc.studies.inputs import Inputs, Recipe


class Respondents(NamedTuple):
    file: str
    size: int
    ids: pd.Index | None
    weights: Floats | None
    states: dict[str, tuple[str, ...]]
    answers: dict[str, Ints]
    bindings: dict[str, Binding]


def people_of(
    design: Design, network: Network | None, inputs: Inputs, problems: Problems
) -> tuple[Population, dict[str, Recipe | Influence]]:
    """A fault in a trait goes to `problems`, since the rest of the study can still be checked."""
    survey = None
    if design.survey:
        with design.survey.about("path"):
            survey = _respondents(design.survey, network, inputs)
    fixed = {name: _fixed(kind, inputs) for name, kind in design.graphs.items() if not isinstance(kind, Generated)}
    ids = _ids(design, survey, fixed, inputs)
    size, roster = _size(design, survey, fixed, ids), survey.file if survey else "the other graphs"
    graphs: dict[str, Recipe | Influence] = {}
    for name, kind in design.graphs.items():
        if name in fixed:
            graphs[name] = inputs.once(("joined", id(fixed[name]), id(ids)), partial(_joined, fixed[name], ids, roster))
        else:
            kind.require_fit(size)
            graphs[name] = Recipe(kind, name, size, design.seed)
    states, bindings = _traits(design, survey, network, problems)
    replaced = tuple(name for name in design.traits if survey and find(name, survey.answers))
    population = Population(size, states, design.traits, ids=ids, bindings=bindings, replaced=replaced)
    answers = {name: codes for name, codes in survey.answers.items() if not find(name, design.traits)} if survey else {}
    if survey and design.agents:
        drawn_by = np.ones(survey.size) if survey.weights is None else survey.weights
        population = replace(population, answers=answers, drawn_by=drawn_by)
    elif survey:
        population = replace(population, answers=answers, weights=survey.weights)
    return population, graphs


def _size(
    design: Design, survey: Respondents | None, fixed: Mapping[str, Influence | EdgeList], ids: pd.Index | None
) -> int:
    sizes = {"`agents`": design.agents} if design.agents else {survey.file: survey.size} if survey else {}
    for name, graph in fixed.items():
        sizes[f"the graph {name}"] = graph.size if ids is None or graph.ids is None else len(ids)
    if not sizes:
        raise design.error("agents", "say how many agents there are, or give a survey, an edge list or a matrix")
    if len(set(sizes.values())) > 1:
        counts = listing(f"{count:,} in {source}" for source, count in sizes.items())
        raise design.error("agents" if design.agents else "graphs", f"the numbers of agents differ: {counts}")
    return next(iter(sizes.values()))


def _fixed(kind: Any, inputs: Inputs) -> Influence | EdgeList:
    if isinstance(kind, Influence):
        return inputs.once(("object", id(kind)), lambda: kind)
    if isinstance(kind, Gamma) and kind.path is None:
        return inputs.once(("matrix", kind.matrix.tobytes()), lambda: Influence.from_matrix(kind.matrix))
    path = inputs.path(kind.path, kind.place("path"))
    with kind.about("path"):
        if isinstance(kind, File):
            return inputs.once(("ties", path, kind.directed), lambda: read_ties(path, kind.directed))
        return inputs.once(("matrix", path), lambda: Influence.from_matrix(*read_matrix(path)))


def _ids(
    design: Design, survey: Respondents | None, fixed: Mapping[str, Influence | EdgeList], inputs: Inputs
) -> pd.Index | None:
    """The survey's, or else all that the graphs name, in order of first appearance."""
    named = {name: graph.ids for name, graph in fixed.items() if graph.ids is not None}
    if design.survey and survey:
        if named and design.agents is None and survey.ids is None:
            raise design.survey.error("id", f"name the column that holds the ids of the graph {next(iter(named))}")
        if named and design.agents is not None and survey.ids is not None:
            raise design.error("agents", "respondents who are drawn cannot be joined to a graph by id: leave this out")
        if design.agents is None:
            return survey.ids
    if len(named) < 2:
        return next(iter(named.values()), None)
    first, *others = named.values()
    return inputs.once(("ids", *map(id, named.values())), lambda: first.append(others).unique())


def _joined(graph: Influence | EdgeList, ids: pd.Index | None, roster: str) -> Influence:
    if isinstance(graph, Influence):
        if graph.ids is None or graph.ids.equals(ids):
            return graph
        graph = EdgeList(graph.ids, *graph.edges(), directed=True)
    joined = graph.influence(ids, roster)
    if absent := joined.size - len(graph.ids):
        notify("%s agents from %s have no ties in %s.", f"{absent:,}", roster, graph.file or "the graph")
    return joined


def _traits(
    design: Design, survey: Respondents | None, network: Network | None, problems: Problems
) -> tuple[dict[str, tuple[str, ...]], dict[str, Binding]]:
    states, bindings = (dict(survey.states), dict(survey.bindings)) if survey else ({}, {})
    surveyed = list(states)
    nodes = network.nodes if network else {}
    for name, trait in design.traits.items():
        with problems.gather(), design.about("traits", name):
            if column := find(name, surveyed):  # the trait takes the column's place, as in "give everyone credit"
                surveyed.remove(column)
                del states[column]
                bindings.pop(column, None)
            states[name] = trait.names
            # All the names go in, since a near miss is harmless where another trait has the exact name.
            others = [other for other in (*surveyed, *design.traits) if other != name and find(other, nodes)]
            for node, bound in bind_columns([*others, name], nodes, "trait").items():
                if bound == name:
                    known = nodes[node].states
                    positions = tuple(known.index(match(state, known, f"a state of {node}")) for state in trait.names)
                    bindings[name] = Binding(node, positions)
    return states, bindings


def _respondents(survey: Survey, network: Network | None, inputs: Inputs) -> Respondents:
    if survey.path is None:
        source: Any = id(survey.table)
        frame = inputs.once(("table", source), lambda: tables.as_text(survey.table, "the survey"))
    else:
        source = inputs.path(survey.path, survey.place("path"))
        expected = [*filter(None, (survey.id, survey.weight)), *(network.nodes if network else ())]
        frame = inputs.once(("table", source), lambda: tables.read_table(source, expected))
    return inputs.once(
        ("survey", source, survey.id, survey.weight, network), lambda: _read_survey(survey, frame, network)
    )


def _read_survey(survey: Survey, frame: pd.DataFrame, network: Network | None) -> Respondents:
    file, problems, nodes = frame.attrs["file"], Problems(), network.nodes if network else {}
    if frame.empty:
        raise BnsocError("the survey has no respondents", Place(file))
    id_, weight = (name and tables.required_column(frame, name) for name in (survey.id, survey.weight))
    ids = weights = None
    with problems.gather():
        ids = _distinct_ids(frame[id_]) if id_ else None
    with problems.gather():
        weights = tables.weights_in(frame[weight]) if weight else None
        if weights is not None and not weights.any():
            raise BnsocError("every weight is 0", Place(file))
    columns = [name for name in frame.columns if name not in (id_, weight)]
    with at(Place(file)):
        bound = {column: node for node, column in bind_columns(columns, nodes, "column").items()}
    states, answers, bindings = {}, {}, {}
    for column in columns:
        with problems.gather():
            if node := bound.get(column):
                states[node], answers[node] = nodes[node].states, encode_column(frame[column], node, nodes[node].states)
                bindings[node] = Binding(node, tuple(range(len(states[node]))))
            else:
                states[column], answers[column] = _free_text(frame[column])
    problems.raise_any()
    return Respondents(file, len(frame), ids, weights, states, answers, bindings)


def _distinct_ids(column: pd.Series) -> pd.Index:
    tables.require_filled(column)
    problems = Problems()
    for row in np.flatnonzero(column.duplicated())[:20]:
        first = column.index[(column == column.iloc[row]).argmax()]
        problems.add(f"the id {column.iloc[row]!r} is given twice (first on row {first})", place_of_row(column, row))
    problems.raise_any()
    return column.cat.categories  # distinct values come in the order of their rows


def _free_text(column: pd.Series) -> tuple[tuple[str, ...], Ints]:
    """Answers that differ only in letter case or spaces are one state, spelt as it first appears."""
    values = column.cat.categories
    merged, _ = pd.factorize(np.array([fold(value) for value in values.tolist()], object))
    states = tuple(values[np.unique(merged, return_index=True)[1]].tolist())
    return states, np.append(merged, -1).astype(code_type(len(states))).take(column.array.codes)
