"""The one model that stands for a study's uncertain parameters, or for its calibration's posterior."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from bnsoc.bayes.network import Network
from bnsoc.bayes.setting import set_by_run, with_keys
from bnsoc.bayes.table import Written
from bnsoc.bayes.written import written_cpt
from bnsoc.core.arrays import Floats, Ints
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
    drawn = {node: (cpt.rows, np.array(cpt.held_rows, int)) for node, cpt in changed.items()}
    if (posterior := uncertain.uncertainty.posterior) and posterior.centres:
        rows = uncertain.rows(network, variant.seed, draws, parameters, {})
        drawn |= {node: (rows[node], np.arange(rows[node].shape[1])) for node in rows if node in posterior.centres}
    if not drawn:
        return network
    middles = [(key, (np.mean if key.row else np.median)(own), None) for key, own in parameters.items()]
    network = with_keys(network, middles)
    tables = {node: _as_drawn(written_cpt(network, node), *own).table() for node, own in drawn.items()}
    nodes = {name: network.nodes[name].model_copy(update={"cpt": table}) for name, table in tables.items()}
    return network.with_nodes({**network.nodes, **nodes}, network.order)


def _as_drawn(written: Written, drawn: Floats, chosen: Ints) -> Written:
    """Each chosen row gets the confidence at which a Dirichlet has the variance of its draws."""
    chosen = chosen[np.ptp(drawn[:, chosen], axis=0).any(axis=-1)]
    rows, confidence = written.rows.copy(), written.confidence.copy()
    rows[chosen] = means = drawn[:, chosen].mean(axis=0)
    confidence[chosen] = (means * (1 - means)).sum(axis=-1) / drawn[:, chosen].var(axis=0).sum(axis=-1) - 1
    of_cells = written.cell_confidence.copy()
    of_cells[written.cells] = confidence[written.first_plain :]
    return replace(written, rows=rows, cell_confidence=of_cells, form_confidence=confidence[: written.first_plain])
