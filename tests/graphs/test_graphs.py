import math
from collections import Counter

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from bnsoc import Influence, graphs
from bnsoc.files.ties import read_ties
from bnsoc.graphs import generators
from tests.support import refusal

WEIGHTED = (
    np.random.default_rng(0).random((11, 11)).round(1)
    * (np.random.default_rng(1).random((11, 11)) < 0.4)
    * (np.arange(11) != 4)[:, None]
)
EXAMPLES = {
    "mixed": lambda: graphs.Random(inertia=2).build(11),
    "rings": lambda: graphs.Concentric(rings=4).build(11),
    "a ring each": lambda: graphs.Concentric(rings=11).build(11),
    "hubs": lambda: graphs.HubAndSpoke(spokes=2, weak_tie=0.5, inertia=0.25).build(11),
    "weighted": lambda: Influence.from_matrix(WEIGHTED),
}


def test_the_papers_graphs_by_their_definitions():
    own, ring = np.eye(11, dtype=bool), np.arange(11) * 4 // 11
    assert_array_equal(EXAMPLES["mixed"]().matrix(), np.where(own, 2, 1))
    assert_array_equal(EXAMPLES["rings"]().matrix(), np.isin(ring[:, None] - ring, [0, 1]) & ~own)
    assert_array_equal(EXAMPLES["weighted"]().matrix(), WEIGHTED)
    expected = np.zeros((11, 11))
    for hub, spoke in [(0, 1), (0, 2), (3, 4), (3, 5), (6, 7), (6, 8), (9, 10)]:
        expected[hub, spoke] = 1
    expected[[0, 3, 6, 9], [3, 6, 9, 0]] = 0.5
    assert_array_equal(EXAMPLES["hubs"]().matrix(), expected + expected.T + 0.25 * own)


@pytest.mark.parametrize(("agents", "ties"), [(1, 0), (3, 2), (4, 3), (7, 7)])
def test_few_hubs_are_tied_once(agents, ties):
    assert graphs.HubAndSpoke(spokes=2, bridges=5).build(agents).matrix().sum() == 2 * ties


@pytest.mark.parametrize("name", EXAMPLES)
def test_operations_equal_the_dense_matrix(name):
    graph, values = EXAMPLES[name](), np.random.default_rng(0).random((3, 11, 2))
    matrix = graph.matrix()
    totals = matrix.sum(axis=1)
    shares = np.where(totals[:, None] > 0, matrix / np.maximum(totals, 1e-9)[:, None], np.eye(11))
    assert_allclose(graph.sum_of_sources(values), matrix @ values)
    assert_allclose(graph.mean_of_sources(values[..., 0]), values[..., 0] @ shares.T)
    assert_allclose(graph.out_weights, matrix.sum(axis=0))
    assert_allclose(graph.out_neighbours(3).reindex(range(11), fill_value=0), matrix[:, 3])
    assert_allclose(graph.sources_of(3).reindex(range(11), fill_value=0), matrix[3])
    picks = graph.pick_source(np.tile((np.arange(2000)[:, None] + 0.5) / 2000, 11))
    assert_allclose([np.bincount(column, minlength=11) / 2000 for column in picks.T], shares, atol=1 / 2000 + 1e-12)
    assert_array_equal(graphs.from_networkx(graph.to_networkx()).matrix(), matrix)


@pytest.mark.parametrize(
    ("kind", "agents", "ties"),
    [
        (graphs.Random(degree=5.5), 400, 1100),
        (graphs.Random(degree=9), 10, 45),
        (graphs.SmallWorld(degree=6, rewire=0.5), 400, 1200),
        (graphs.SmallWorld(degree=8, rewire=1), 10, 40),
        (graphs.ScaleFree(degree=6), 400, 1194),
        (graphs.HubAndSpoke(spokes=3, bridges=2), 400, 300 + 100 + 200),
    ],
)
def test_generated_graphs_are_simple_symmetric_and_seeded(kind, agents, ties):
    graph = kind.build(agents, seed=3)
    matrix = graph.matrix()
    assert len(graph.edges()[0]) == matrix.sum() == 2 * ties
    assert_array_equal(matrix, matrix.T)
    assert not matrix.diagonal().any()
    assert_array_equal(matrix, kind.build(agents, seed=3).matrix())


def test_generated_graphs_resemble_networkxs():
    def made(kind):
        return kind.build(4000).to_networkx().to_undirected()

    def degrees(graph):
        return np.bincount([degree for _, degree in graph.degree], minlength=12)[:12] / 4000

    clustering = nx.average_clustering(nx.watts_strogatz_graph(4000, 6, 0.2, seed=0))
    assert nx.average_clustering(made(graphs.SmallWorld(degree=6, rewire=0.2))) == pytest.approx(clustering, abs=0.02)
    assert_allclose(
        degrees(made(graphs.ScaleFree(degree=6))), degrees(nx.barabasi_albert_graph(4000, 3, seed=0)), atol=0.03
    )
    assert_allclose(
        degrees(made(graphs.Random(degree=6))), degrees(nx.gnm_random_graph(4000, 12000, seed=0)), atol=0.03
    )


@pytest.mark.parametrize("ending", ["graphml", "gexf", "gml"])
def test_files_that_networkx_reads(tmp_path, ending):
    graph = nx.DiGraph([("007", "Zoë", {"weight": 0.5}), ("Zoë", "NA", {"weight": 2.0})])
    getattr(nx, f"write_{ending}")(graph, path := tmp_path / f"graph.{ending}")
    found = read_ties(path, None).influence()
    assert (list(found.ids), found.matrix().tolist()) == (["007", "Zoë", "NA"], [[0, 0, 0], [0.5, 0, 0], [0, 2, 0]])


def test_graphs_that_make_no_sense_are_refused():
    assert "need as many agents" in refusal(graphs.Concentric(rings=5).build, 4)
    assert "must be even" in refusal(graphs.SmallWorld, degree=3)
    assert "row 2 of the matrix" in refusal(graphs.Gamma, matrix=[[1, 0], [1]])
    assert "given twice" in refusal(graphs.from_networkx, nx.MultiDiGraph([(1, 2), (1, 2)]))


@pytest.mark.parametrize(("rows", "width", "count"), [(5, generators.TRIANGLE, 2), (3, 3, 2), (4, 40, 1)])
def test_every_set_of_cells_is_equally_likely(rows, width, count):
    keys = np.random.default_rng(0).integers(2**63, size=9000, dtype=np.uint64)
    sets = Counter(frozenset(zip(*generators.random_cells(rows, width, count, key), strict=True)) for key in keys)
    assert len(sets) == math.comb(rows * width if width > 0 else math.comb(rows, 2), count)
    assert stats.chisquare(list(sets.values())).pvalue > 0.001


@pytest.mark.parametrize("mutual", [False, True])
def test_copies_act_as_so_many_graphs(mutual):
    kind = graphs.Groups(by="T", ties={"a": {"a": 3, "b": 1}, "b": {"a": 2, "b": 2}}, mutual=mutual, inertia=0.5)
    members = np.array([np.random.default_rng(seed).permutation(30) // 20 for seed in range(3)])
    stack, values = (
        kind.draw_among("ab", members, np.arange(3, dtype=np.uint64)),
        np.random.default_rng(0).random((6, 30)),
    )
    for run in range(6):
        matrix, of_a = stack.copy(run).matrix(), members[run % 3] == 0
        ties = matrix - 0.5 * np.eye(30)
        assert [ties[rows][:, columns].sum() / rows.sum() for rows in (of_a, ~of_a) for columns in (of_a, ~of_a)] == [
            3,
            1,
            2,
            2,
        ]
        assert set(ties.ravel()) == {0, 1} and not ties.diagonal().any() and (ties == ties.T).all() == mutual
        assert_allclose(stack.mean_of_sources(values)[run], matrix @ values[run] / matrix.sum(axis=1))
        assert_allclose(stack.out_weights[run % 3], matrix.sum(axis=0))
        assert (matrix[np.arange(30), stack.pick_source(values)[run]] > 0).all()


def test_a_matrix_may_be_lists_or_a_labelled_frame_and_must_make_sense():
    chain = nx.DiGraph([(7, 3, {"weight": 2}), (3, 5)])
    frame = nx.to_pandas_adjacency(chain).T
    assert nx.utils.graphs_equal(Influence.from_matrix(frame).to_networkx(), graphs.from_networkx(chain).to_networkx())
    assert_array_equal(Influence.from_matrix(frame.to_numpy().tolist()).matrix(), frame)
    assert "in one order" in refusal(Influence.from_matrix, frame[::-1])
    assert "`graphs.from_networkx`" in refusal(Influence.from_matrix, nx.to_scipy_sparse_array(chain))
    assert "must be square" in refusal(Influence.from_matrix, np.ones((2, 3)))
    for weight in (-1, np.nan, np.inf):
        assert "0 or more" in refusal(Influence.from_matrix, [[0, weight], [1, 0]])
    assert "as many distinct ids" in refusal(Influence.from_matrix, np.eye(2), "aa")
