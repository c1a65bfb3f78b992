"""The one model that stands for a study's uncertain parameters, or for its calibration's posterior."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.setting import set_by_run, with_keys
from bnsoc.bayes.table import Written
from bnsoc.bayes.written import written_cpt
from bnsoc.core.arrays import Floats
from bnsoc.core.cache import Cache
from bnsoc.studies.dials import Dial
from bnsoc.studies.variants import Variant

DRAWS_OF_A_PRIOR = 4000


def centred(variant: Variant) -> Variant:
    """With nothing left to draw. A row that is calibrated, or holds a parameter, has the mean and the spread of its
    draws, and every other uncertain number has its median."""
    plain = replace(variant, uncertain=None, dials={})
    if not (uncertain := variant.uncertain) or not (uncertain.uncertainty.parameters or uncertain.is_joint):
        return plain
    draws = range(uncertain.count if uncertain.is_joint else DRAWS_OF_A_PRIOR)
    values = uncertain.values(variant.seed, draws)
    for key, dial in variant.dials.items():
        if isinstance(dial, Dial) and uncertain.is_joint:  # it is at its prior's median already
            plain = plain.turned(dial._replace(rides=False), np.quantile(values[key], [0.5], method="inverted_cdf"))
    if uncertain.is_joint and variant.reweights:
        weights = (variant.population.weights_at(variant.seed, draw) for draw in uncertain.reweighting(draws))
        learnt = sum((own / own.sum() for own in weights), np.zeros(1))
        plain = replace(plain, population=replace(variant.population, drawn_by=learnt))
    present = variant.base_network and _network(variant, variant.base_network, values, draws, policy_wins=True)
    earlier = variant.causes.earlier and _network(variant, variant.causes.earlier, values, draws, policy_wins=False)
    return replace(plain, base_network=present, causes=replace(variant.causes, earlier=earlier, cache=Cache()))


def _network(
    variant: Variant, network: Network, values: Mapping[str, Floats], draws: range, policy_wins: bool
) -> Network:
    uncertain = variant.uncertain
    assert uncertain
    parameters, _ = variant.cpt_numbers(values, policy_wins)
    changed = set_by_run(network, len(draws), parameters, None)
    drawn = {node: {row: cpt.rows[:, row] for row in cpt.held_rows} for node, cpt in changed.items()}
    if (posterior := uncertain.uncertainty.posterior) and posterior.centres:
        for node, rows in uncertain.rows(network, variant.seed, draws, parameters, {}).items():
            varying = np.flatnonzero(np.ptp(rows, axis=0).any(axis=-1)) if node in posterior.centres else ()
            drawn[node] = drawn.get(node, {}) | {int(row): rows[:, row] for row in varying}
    if not drawn:
        return network
    middles = [(key, (np.mean if key.row else np.median)(own), None) for key, own in parameters.items()]
    network = with_keys(network, middles)
    nodes = dict(network.nodes)
    for node, own in drawn.items():
        made = {cell: changed[node].reset[cell] for cell in changed[node].held_cells} if node in changed else {}
        if own or made:
            written = _as_drawn(*_with_overrides(written_cpt(network, node), own, made))
            nodes[node] = nodes[node].model_copy(update={"cpt": written.table()})
    return network.with_nodes(nodes, network.order)


def _with_overrides(
    written: Written, rows: Mapping[int, Floats], cells: Mapping[int, Floats]
) -> tuple[Written, dict[int, Floats]]:
    """A row that a form makes becomes one of its own where it holds a parameter, so that it has a slope."""
    if not cells:
        return written, dict(rows)
    grown = replace(
        written,
        rows=np.vstack([written.rows, *(written.reset[cell] for cell in cells)]),
        overridden=np.append(written.overridden, list(cells)),
        reset={cell: row for cell, row in written.reset.items() if cell not in cells},
        places=None if written.places is None else np.append(written.places, [None] * len(cells)),
        form_confidence=written.confidence[: written.first_plain],
    )
    return grown, {**rows, **dict(enumerate(cells.values(), len(written.rows)))}


def _as_drawn(written: Written, drawn: Mapping[int, Floats]) -> Written:
    """Each such row gets the mean of its draws, and the confidence at which a Dirichlet has their variance."""
    rows, confidence = written.rows.copy(), written.confidence.copy()
    for row in (row for row, own in drawn.items() if np.ptp(own, axis=0).any()):
        rows[row] = drawn[row].mean(axis=0)
        confidence[row] = (rows[row] * (1 - rows[row])).sum() / drawn[row].var(axis=0).sum() - 1
    of_cells = written.cell_confidence.copy()
    of_cells[written.cells] = confidence[written.first_plain :]
    of_form = confidence[: written.first_plain]
    return replace(written, rows=rows, cell_confidence=of_cells, form_confidence=of_form, drawn=drawn)
