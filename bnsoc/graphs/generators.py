"""Random ties, as arrays of distinct undirected pairs."""

import numpy as np

from bnsoc.core.arrays import Bools, Ints
from bnsoc.core.kernels import kernel
from bnsoc.graphs.storage import pack_undirected

Pairs = tuple[Ints, Ints]
_NONE = np.empty(0, np.int64)


def _pairs(keys: Ints) -> Pairs:
    return (keys >> 32).astype(np.int32), keys.astype(np.int32)


def _distinct(keys: Ints) -> Ints:
    keys.sort()
    return keys[np.concatenate([[True], keys[1:] != keys[:-1]])] if len(keys) else keys


def _among(keys: Ints, ordered: Ints) -> Bools:
    return (
        ordered.take(np.searchsorted(ordered, keys), mode="clip") == keys if len(ordered) else np.zeros(len(keys), bool)
    )


def random_pairs(agents: int, count: int, rng: np.random.Generator, taken: Pairs | None = None) -> Pairs:
    """`count` pairs, all equally likely, other than those `taken`."""
    barred = _NONE if taken is None else np.sort(pack_undirected(*taken))
    if 4 * (count + len(barred)) > agents * (agents - 1) // 2:
        free = pack_undirected(*np.triu_indices(agents, 1))
        return _pairs(rng.choice(free[~_among(free, barred)], count, replace=False))
    found: list[Ints] = [_NONE]
    while missing := count - sum(map(len, found)):
        first = rng.integers(agents, size=missing, dtype=np.int32)
        second = rng.integers(agents - 1, size=missing, dtype=np.int32)
        keys = _distinct(pack_undirected(first, second + (second >= first)))
        for earlier in (barred, *found):
            keys = keys[~_among(keys, earlier)] if len(earlier) else keys
        found.append(keys)
    return _pairs(np.concatenate(found))


@kernel
def fill_spokes(cluster: int, spokes: Ints, hubs: Ints) -> None:
    """Pair each spoke with its hub, the first agent of its cluster."""
    hub, agent = 0, 0
    for tie in range(len(spokes)):
        agent += 1
        if agent == hub + cluster:
            hub, agent = agent, agent + 1
        spokes[tie], hubs[tie] = agent, hub


def small_world_pairs(agents: int, degree: int, rewire: float, rng: np.random.Generator) -> Pairs:
    """Watts and Strogatz: a ring lattice in which each tie's far end moves with chance `rewire`."""
    near = np.repeat(np.arange(agents, dtype=np.int32), degree // 2)
    far = (near + np.tile(np.arange(1, degree // 2 + 1, dtype=np.int32), agents)) % agents
    moving, added = np.flatnonzero(rng.random(len(near)) < rewire), list[Ints]()
    for _ in range(20):  # in a nearly complete graph a tie may find no free end, and then stays
        ends = rng.integers(agents, size=len(moving), dtype=np.int32)
        keys, first = np.unique(pack_undirected(near[moving], ends), return_index=True)
        steps = np.abs(ends[first] - near[moving[first]])
        free = np.minimum(steps, agents - steps) > degree // 2
        for earlier in added:
            free &= ~_among(keys, earlier)
        added.append(keys[free])
        far[moving[first[free]]] = ends[first[free]]
        moving = np.delete(moving, first[free])
    return near, far


def scale_free_pairs(agents: int, degree: float, rng: np.random.Generator) -> Pairs:
    """Barabasi and Albert: each newcomer joins degree / 2 earlier agents, chosen by their number of ties."""
    arrivals = np.arange(agents)
    wanted = np.minimum(np.diff(np.floor(np.arange(agents + 1) * degree / 2)).astype(np.int64), arrivals)
    ends = np.empty(2 * wanted.sum(), np.int32)
    _attach(wanted, ends, rng)
    return ends[::2], ends[1::2]


@kernel
def _attach(wanted: Ints, ends: Ints, rng: np.random.Generator) -> None:
    joined_by = np.full(len(wanted), -1, np.int32)
    filled = 0
    for agent in range(len(wanted)):
        earlier = filled
        for tie in range(wanted[agent]):
            other = tie
            while wanted[agent] < agent:
                other = ends[int(rng.random() * earlier)]
                if joined_by[other] != agent:
                    break
            joined_by[other] = agent
            ends[filled], ends[filled + 1] = agent, other
            filled += 2
