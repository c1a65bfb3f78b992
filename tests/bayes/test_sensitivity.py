import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import bnsoc
from tests.bayes.written_cpts import FORMS, LEVELS, PLAIN, doubted, network
from tests.support import by_pgmpy, draw_tables, random_network, refusal, sample, with_key


def moved(row, state, change):
    """One entry changed, the rest keeping their proportions or, where they are all 0, sharing the change."""
    rest = np.where(np.arange(len(row)) == state, 0, row if row[state] < 1 else 1)
    return rest / rest.sum() * (1 - row[state] - change) + np.eye(len(row))[state] * (row[state] + change)


def with_entry_moved(network, node, row, state, change):
    table = network.tables[node].probabilities.copy()
    table[row] = moved(table[row], state, change)
    return network.with_cpt(node, {"table": table})


@pytest.mark.parametrize("seed", range(5))
def test_network_slopes_equal_finite_differences_through_pgmpy(seed):
    network = random_network(seed, size=5, zeros=0.25)
    target, *others = network.nodes
    evidence, state = dict(sample(network, 1, seed).iloc[0][others[: seed % 3]]), network.nodes[target].states[0]
    found = bnsoc.network_sensitivity(network, f"{target}={state}", evidence)
    assert found.value == pytest.approx(by_pgmpy(network.to_pgmpy(), target, evidence)[0])
    for node, table in network.tables.items():
        for *row, column in list(np.ndindex(table.probabilities.shape))[::3]:
            change = -1e-7 if table.probabilities[*row, column] > 0.5 else 1e-7
            edited = with_entry_moved(network, node, tuple(row), column, change).to_pgmpy()
            assert found.slopes[node][*row, column] == pytest.approx(
                (by_pgmpy(edited, target, evidence)[0] - found.value) / change, rel=1e-3, abs=1e-5
            )


def test_doubt_is_the_spread_that_a_rows_draws_give_the_output():
    rows = bnsoc.network_sensitivity(doubted(), "E=a").rows_to_ask_about()
    assert rows[["node", "row"]].to_numpy().tolist() == [["E", "M=high"]]
    assert rows["doubt"][0] == pytest.approx(stats.beta(5.6, 2.4).std() / 3)
    assert_allclose(rows[["low", "high"]].iloc[0], (stats.beta(5.6, 2.4).ppf([0.025, 0.975]) + 0.2) / 3)


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_slopes_are_those_of_editing_a_parts_written_rows(form):
    def whole(part):
        parts = {name: {"network": part, "connect": {"A": "X"}} for name in "pq"}
        return bnsoc.Network({"X": {"states": LEVELS[::-1]}}, parts=parts)

    def output(part):
        return by_pgmpy(whole(part).to_pgmpy(), "p.Y", {"q.Y": "mild"})[0]

    part = network(**form)
    found = bnsoc.network_sensitivity(whole(part), "p.Y=bad", {"q.Y": "mild"})
    entries = found.table.query("node == 'p.Y' and state == 'mild'").set_index("row")
    rows = found.rows_to_ask_about(99).query("node == 'p.Y'")
    assert sorted(rows["row"]) == sorted(entries.index)
    for row, key in zip(rows["row"], rows["key"], strict=True):
        edited = with_key(part, key.removeprefix("cpts.p.") + ".mild", entries["value"][row] + 1e-7)
        assert entries["slope"][row] == pytest.approx((output(edited) - found.value) / 1e-7, abs=1e-6)


def test_a_parts_copies_are_one_doubt():
    root = {"states": ["yes", "no"], "cpt": {"confidence": 20, "table": [0.5, 0.5]}}
    weights = {"a.X": 1, "b.X": 1, "c.X": 1, "d.X": 1, "Z": 2}
    cpt = {"ladder": {"weights": weights, "rows": ["yes", "no"]}}
    one = bnsoc.Network(
        {"Z": root, "Y": {"states": ["yes", "no"], "parents": list(weights), "cpt": cpt}},
        parts={name: {"network": bnsoc.Network({"X": root})} for name in "abcd"},
    )
    found = bnsoc.network_sensitivity(one, "Y=yes")
    assert found.rows_to_ask_about()["node"].tolist() == ["a.X", "Z"]
    assert_allclose(found.rows_to_ask_about()["doubt"], np.array([4, 2]) / 6 * stats.beta(10, 10).std())
    assert (found.exact_rows, found.rows) == (2, 4)
    assert "2 of 4" in found.remarks()[0]
    assert "a.X (4)" in found.remarks()[1]


def test_the_plausible_range_of_a_row_of_three_states_is_near_that_of_its_draws():
    one = network(table=PLAIN, confidence={"low": {"yes": 6}})
    one = bnsoc.Network({**one.nodes, "Y": one.nodes["Y"].replace(scores=[3, 1, 0])})
    row = bnsoc.network_sensitivity(one, "Y").rows_to_ask_about().iloc[0]
    scores = (draw_tables(one, 0, range(20_000))["Y"] @ [3, 1, 0]).mean(axis=(1, 2))
    assert row["doubt"] == pytest.approx(scores.std(), rel=0.03)
    assert ((row["low"] < scores) & (scores < row["high"])).mean() == pytest.approx(0.95, abs=0.02)


def test_with_nothing_in_doubt_there_is_nothing_to_ask():
    found = bnsoc.network_sensitivity(doubted(), "M=high")
    assert found.rows_to_ask_about().empty
    assert found.flips().empty
    assert "above 0" in refusal(bnsoc.network_sensitivity, doubted(), "E=a", None, 0)
