"""Whom seedings reach, and when; and what is refused before a run."""

import re

import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnsoc
from bnsoc import graphs
from tests.rules.test_tracked import last, run
from tests.support import ROOT, means, refusal, yes_no

STILL = yes_no(Was=0.5, X=(["Was"], [1, 0]))


def seeded(seeds, steps, keeps=(), start="no", **keys):
    tracked = {"X": {"start": start, "keeps": keeps, "seeds": seeds}}
    return run(STILL, steps, **{"agents": 100, **keys}, tracked=tracked, memory={"Was": "X"})


@pytest.mark.parametrize("keeps", [(), "yes"])
def test_five_in_100_a_step_cover_everyone_in_20_steps(keeps):
    result = seeded([{"state": "yes", "agents": "5%", "at": 1, "until": 22, "cost": 2}], 22, keeps)
    assert_allclose(result.table["X=yes"], np.minimum(np.arange(23) / 20, 1))
    assert result.seedings()[["asked", "reached"]].to_numpy().tolist() == [[110, 100 if keeps else 110]]


def test_hubs_come_first_in_each_replicates_own_graph():
    seeds = [{"state": "yes", "agents": 10, "until": 2, "target": "hubs"}]
    result = seeded(seeds, 2, "yes", graph=graphs.ScaleFree(degree=4), replicates=3)
    for replicate, rows in result.agents().groupby("replicate"):
        degrees = np.array([len(result.agent(agent, replicate=replicate).contacts["g"]) for agent in range(100)])
        by_step = [degrees[rows["X.changed"].fillna(3) == step] for step in range(4)]
        assert list(map(len, by_step)) == [10, 10, 10, 70]
        assert all(by_step[step].min() >= by_step[step + 1].max() for step in range(3))
    assert len({tuple(row) for row in last(result, "X")}) == 3


def test_a_cluster_is_an_agent_and_its_nearest():
    result = seeded(
        [{"state": "yes", "agents": 5, "target": "cluster"}],
        0,
        graph=graphs.SmallWorld(degree=4, rewire=0),
        replicates=5,
    )
    for replicate, chosen in enumerate(map(np.flatnonzero, last(result, "X"))):
        circles = [{agent, *result.agent(agent, replicate=replicate).contacts["g"].index} for agent in chosen]
        assert set(chosen) in circles


def test_the_first_listed_seeding_wins():
    both = [{"state": "yes", "target": [0, 1], "at": 1}, {"state": "no", "target": [1, 2], "at": 1}]
    assert_array_equal(last(seeded(both, 1, agents=3), "X"), [[1, 1, 0]])
    assert_array_equal(last(seeded(both[::-1], 1, agents=3), "X"), [[1, 0, 0]])


def test_a_target_reads_a_tracked_node_as_it_stood_at_the_step_before():
    tracked = {
        "A": {
            "start": "no",
            "keeps": "yes",
            "seeds": [{"state": "yes", "target": [0]}, {"state": "yes", "target": [1], "at": 1}],
        },
        "B": {"start": "no", "keeps": "yes", "seeds": [{"state": "yes", "target": {"a": "yes"}, "until": 2}]},
    }
    table = run(yes_no(A=0, B=0), 2, agents=3, tracked=tracked).agents()
    assert_allclose(table["B.changed"], [1, 2, np.nan])


def test_a_seeding_at_step_0_may_target_a_drawn_start():
    told = {"over": "g", "rate": 0, "seeds": [{"target": {"A": "yes"}}], "levels": {"no": 0, "yes": 1}}
    network, tracked = (
        yes_no(A=0.5, Told=0.5, B=(["Told", "A"], [[1, 1], [0, 0]])),
        {"A": {"start": "drawn"}, "B": {"start": "drawn"}},
    )
    table = run(network, 0, graph="random", agents=50, tracked=tracked, messages={"Told": told}).agents()
    assert 10 < table["Told.reached"].sum() < 40
    assert_array_equal(table[["A=yes", "B=yes"]].T, [table["Told.reached"]] * 2)


def test_a_fresh_seeding_passes_over_the_carriers():
    def reached(fresh):
        message = {"over": "g", "rate": 0, "seeds": [{"agents": 25, "until": 3, "fresh": fresh}]}
        return run(None, 3, graph="random", agents=100, messages={"M": message}).table["M.reached"]

    assert_allclose(reached(True), [0.25, 0.5, 0.75, 1])
    assert reached(False)[3] < 0.9


@pytest.mark.parametrize("when", [{"above": 0.3}, {"below": 0.3}, {"above": 0.01}, {"above": 0.99}])
def test_a_trigger_fires_once_in_each_replicate_the_step_after_its_measure_passes(when):
    seeds = [{"agents": "100%", "at": 2, "when": {"measure": "x=YES", **when}}]
    message = {
        "over": "g",
        "rate": 0,
        "seeds": seeds,
        "waning": 0.5,
        "wanes_from": "launch",
        "levels": {"no": 0.3, "yes": 1},
    }
    keys = {"tracked": {"X": {"start": "no", "seeds": [{"state": "yes", "agents": 1}]}}, "messages": {"M": message}}
    table = run(yes_no(M=0.5, X=0.25), 12, 40, "random", agents=20, **keys).table
    for _, rows in table.groupby("replicate"):
        share = rows["X=yes"].to_numpy()
        past = share > when["above"] if "above" in when else (share < 0.3) & np.maximum.accumulate(share >= 0.3)
        launch = past.argmax() + 3 if past.any() else 99
        assert_allclose(rows["M.energy"], [0.5 ** (step - launch) * (step >= launch) for step in range(13)])
        assert_allclose(rows["M=yes"], [launch <= step <= launch + 1 for step in range(13)])


def test_luck_follows_names_and_not_the_order_of_lists():
    def table(turn):
        seeds = turn([{"agents": 3}, {"agents": 2, "target": "hubs"}, {"agents": 4, "at": 2}])
        message = {"over": turn(["a", "b"]), "rate": 0.05, "seeds": seeds, "levels": {"no": 0, "yes": 1}}
        rows = {"yes": {"yes": 0.4, "no": 0.6}, "no": {"yes": 0.1, "no": 0.9}}
        nodes = {
            name: {"states": turn(["yes", "no"]), "parents": [parent], "cpt": {"table": rows}}
            for name, parent in turn([("X", "M"), ("Y", "T")])
        }
        network = bnsoc.Network({"M": {"states": turn(["yes", "no"])}, "T": {"states": ["yes", "no"]}, **nodes})
        keys = {"graphs": dict(turn([("a", graphs.SmallWorld(degree=4)), ("b", graphs.Random(degree=2))]))}
        keys |= {
            "traits": {"T": {"shares": dict(turn([("yes", 0.3), ("no", 0.7)]))}},
            "tracked": dict(turn([("X", {"start": "no"}), ("Y", {"start": "drawn"})])),
        }
        return run(network, 8, 3, agents=60, messages={"M": message}, **keys).table.sort_index(axis=1)

    assert table(list).equals(table(lambda items: items[::-1]))


def test_an_idle_graph_changes_nothing_wherever_it_is_listed():
    message = {"over": "friends", "rate": {"friends": 0.1, "idle": 0}, "seeds": 5}
    ties, policies = (
        {"friends": graphs.SmallWorld(degree=4), "idle": "random"},
        {"a": {}, "b": {"rule.messages.M.over": ["idle", "friends"]}},
    )
    reached = means(run(None, 20, 20, agents=500, graphs=ties, messages={"M": message}, policies=policies), "M.reached")
    assert_array_equal(reached.loc["a"], reached.loc["b"])


def test_weights_may_be_chances_and_a_rate_of_1_asks_which():
    def reached(**keys):
        message = {"over": "g", "shares_for": 1, "seeds": [{"target": [0]}], **keys}
        graph = graphs.Gamma(matrix=np.eye(3, k=-1) * 0.05)
        return means(run(None, 2, 40_000, graph, messages={"M": message}, record={}), "M.reached").iloc[0, -1]

    assert "Say what the weights are" in refusal(reached, rate=1)
    assert reached(rate=1, weights="contacts") == 1
    for rate in (1, 0.5):
        assert reached(rate=rate, weights="chances") == pytest.approx(
            (1 + 0.05 * rate + (0.05 * rate) ** 2) / 3, abs=0.0012
        )
    heavy = {"over": "g", "seeds": 1, "rate": 0.1, "weights": "chances"}
    assert "the weight 2, which is no chance" in refusal(
        run, None, 1, 1, graphs.Gamma(matrix=[[0, 2], [1, 0]]), messages={"M": heavy}
    )


def test_levels_must_name_every_state():
    network = bnsoc.Network({"Ad": {"states": ["high", "low", "none"]}})
    message = {"over": "g", "rate": 0, "seeds": 0, "levels": {"low": 0.5, "high": 1}}
    assert "give none a bound too" in refusal(run, network, 0, graph="random", agents=2, messages={"Ad": message})


@pytest.mark.parametrize(
    ("old", "new", "line", "message"),
    [
        ("keeps: yes", "keep: yes", "Jab:", "unknown key; did you mean 'keeps'?"),
        ("keeps: yes", "keeps: yea", "Jab:", "'yea' is not a state of Jab"),
        ("Jab: {start: no, ", "Jab: {", "Jab:", "say where the agents start: one of yes, no"),
        ("Jab: {start: no", "Jabb: {start: no", "Jabb:", "did you mean 'Jab'?"),
        ("{state: ill, agents: 10}", "{agents: 10}", "Health: {start", "say which state"),
        (
            "Season: {schedule: {0: winter, 45: spring}}",
            "Season: {count: {Jab: yes}, over: friends}",
            "Season:",
            "Season needs `bands`",
        ),
        ("Season: {schedule: {0:", "Season: {schedule: {1:", "Season:", "give the state at step 0"),
        ("Season: {schedule", "Was: {schedule", "Was: {sch", "Was is already set by memory.Was: keep one"),
        ("Season: {schedule", "Health: {schedule", "Health: {sch", "Health has parents"),
        (
            "{count: {Jab: yes}, over: friends}",
            "{count: {Season: winter}, over: friends}",
            "Friends:",
            "list it under `tracked`",
        ),
        ("{count: {Jab: yes}, over: friends}", "{count: {Jab: yes}}", "Friends:", "needs the graph"),
        (
            "{count: {Jab: yes}, over: friends}",
            "{contact: {Jab: yes}, over: friends, rate: 1, state: one}",
            "Friends:",
            "must have two states",
        ),
        (", state: yes}", "}", "Exposed:", "needs the root's state on contact"),
        ("measure: Health=ill, above: 5%", "measure: Health=il, above: 5%", "above: 5%", "did you mean 'Health=ill'?"),
    ],
)
def test_a_slip_is_refused_before_the_run_with_its_line_and_the_mend(cli, write, old, new, line, message):
    text = (ROOT / "studies/flu.yaml").read_text().replace("agents: 2000", "agents: 50")
    assert old in text
    lines = write("mine.yaml", text.replace(old, new)).read_text().splitlines()
    said = cli("check", "mine.yaml", status=1).stderr
    number = next(number for number, own in enumerate(lines, 1) if line in own and own.startswith("    "))
    assert any(own.startswith(f"mine.yaml:{number}:") and message in own for own in said.splitlines()), said


def test_a_number_outside_all_bands_stops_the_run():
    network = bnsoc.Network({"Count": {"states": ["few", "many"], "bands": {"few": 0, "many": [1, 2]}}})
    roots = {"Count": {"count": {"T": "x"}, "over": "g"}}
    assert "'3.0' is outside the bands of Count" in refusal(
        run, network, 0, graph="random", agents=4, traits={"T": "x"}, roots=roots
    )


def test_check_says_how_many_would_enter_each_kept_state(cli):
    words = [
        "--set",
        "policies=null",
        "--set",
        "rule.tracked={Uptake: {start: no, keeps: yes}}",
        "--set",
        "rule.roots=null",
    ]
    printed = cli("check", "vaccine", *words, "--set", "steps=4", "--set", "outcome=null", "--set", "plots=null").stdout
    assert 75 < float(re.search(r"([\d.]+)% are in the kept state Uptake=yes by step 4", printed)[1]) < 90


@pytest.mark.parametrize("graph", [graphs.Random(degree=3), graphs.Concentric(rings=6), graphs.HubAndSpoke(spokes=4)])
def test_nobody_outside_a_cluster_is_nearer_its_centre_than_a_member(graph):
    seeds = [{"state": "yes", "agents": 17, "target": "cluster"}]
    result = seeded(seeds, 0, agents=60, graph=graph, replicates=6)
    for replicate, chosen in enumerate(last(result, "X")):
        ties = result.study.variants[0].world([replicate]).graphs["g"].to_networkx()
        steps = nx.floyd_warshall_numpy(ties, range(60), weight=None)
        assert chosen.sum() == 17
        assert (steps[:, chosen].max(axis=1) <= steps[:, ~chosen].min(axis=1))[chosen].any()


def test_seeds_are_one_number_of_any_type_and_a_list_of_ids_is_not_taken_for_counts():
    def reached(seeds):
        message = {"over": "g", "rate": 0, "seeds": seeds}
        return run(None, 0, graph="random", agents=100, messages={"M": message}).table["M.reached"][0]

    assert reached(np.int64(3)) == reached([3]) == reached({"target": [3, 40, 7]}) == 0.03
    for ids in ([3, 40], np.array([3, 40])):
        assert "write {target: [3, 40]} for the agents with these ids" in refusal(reached, ids)
