import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc import graphs
from tests.runs.support import DRIFT
from tests.support import refusal

SURVEY = "ID;Trust;Age;Town;Weight\n007;high;old;Ayr;1\nNA;low;;ayr;2,5\nZoë;;young;;0,5\n7;LOW;old;Oban;4\n"
STUDY = """
survey: {path: people.csv, id: id}
graphs:
  ties: {kind: file, path: ties.csv, directed: true}
rule:
  kind: diffusion
  network: vaccine
  messages:
    Advice: {over: ties, rate: 1, seeds: [{target: [Zoë]}]}
steps: 2
record: {agents: true}
"""


@pytest.fixture
def own(write):
    write("mine/people.csv", SURVEY)
    write("mine/ties.csv", "source,target\nZoë,NA\nNA,007\n")
    return write("mine/study.yaml", STUDY)


def test_a_survey_is_joined_to_the_graph_by_id(own, caplog):
    result, network = bnsoc.Study.load(own).run(), bnsoc.load("vaccine")
    agents = result.agents().set_index("agent")
    assert_allclose(agents.loc[["Zoë", "NA", "007", "7"], "Advice.since"], [0, 1, 2, np.nan])
    assert "1 agents from mine/people.csv have no ties" in caplog.text
    agent = result.agent("NA")
    assert (agent.position, agent.evidence) == (1, {"Trust": "low", "Advice": "high"})
    assert (agent.traits["Age"], agent.traits["Town"], agent.contacts["ties"].to_dict()) == (None, "Ayr", {"Zoë": 1})
    expected = network.query("Uptake", agent.evidence)["Uptake"]["yes"]
    assert agents.loc["NA", "Uptake"] == agent.state["Uptake"] == pytest.approx(expected)
    what_if = network.query("Uptake", {"Trust": "high", "Advice": "high"})["Uptake"]
    assert_allclose(agent.query("Uptake", {"trust": "high"})["Uptake"], what_if)


@pytest.mark.parametrize("weights", [None, [1, 2.5, 0.5, 4]])
def test_means_and_subgroups_are_weighted_by_the_survey(own, weights):
    changes = {
        "record.by": "town",
        "outcome": {"measure": "Uptake", "over": "final"},
        "survey.weight": weights and "weight",
    }
    result = bnsoc.Study.load(own, changes).run()
    final, agents, weights = (
        result.table.query("step == 2").set_index("Town"),
        result.agents(),
        np.array(weights or [1] * 4),
    )
    assert list(result.table.columns[:5]) == ["policy", "replicate", "step", "Town", "agents"]
    assert final["agents"].to_dict() == {"Ayr": 2, "Oban": 1, "(blank)": 1}
    for measure in ("Uptake", "Advice.reached"):
        values = agents[measure].to_numpy()
        assert_allclose(final[measure], [np.average(values[:2], weights=weights[:2]), values[3], values[2]])
        assert result.summary()[measure][0] == pytest.approx(np.average(values, weights=weights))
    assert result.compare()["mean"][0] == pytest.approx(result.summary()["Uptake"][0])


def test_with_agents_respondents_are_drawn_by_weight(own):
    changes = {"agents": 40_000, "survey.weight": "weight", "graphs.ties": "random", "rule.messages.Advice.seeds": 1}
    shares = bnsoc.Study.load(own, changes).run().agents()["Town"].value_counts(normalize=True, dropna=False)
    assert_allclose(shares, [4 / 8, 3.5 / 8, 0.5 / 8], atol=0.01)


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("ties.csv", "NA,007", "NA,008", "mine/ties.csv:3: the id '008' is not in mine/people.csv"),
        ("people.csv", ";LOW;", ";lo;", "mine/people.csv:5: 'lo' is not a state of Trust"),
        ("people.csv", "\n7;", "\n007;", "mine/people.csv:5: the id '007' is given twice (first on row 2)"),
        ("people.csv", ";Trust;", ";Turst;", "the column 'Turst' nearly matches the node Trust"),
        ("study.yaml", ", directed: true", "", "mine/study.yaml:3: graphs.ties.path: say `directed: true`"),
        ("study.yaml", ", id: id", "", "mine/study.yaml:1: survey.id: name the column"),
        (
            "study.yaml",
            "people.csv",
            "peple.csv",
            "mine/study.yaml:1: survey.path: there is no file mine/peple.csv; did you mean 'people.csv'?",
        ),
        ("study.yaml", "steps: 2", "step: 2", "mine/study.yaml:9: step: unknown key; did you mean 'steps'?"),
        (
            "study.yaml",
            "kind: diffusion",
            "kind: os.system",
            "mine/study.yaml:5: rule.kind: 'os.system' is not a kind of rule",
        ),
        (
            "study.yaml",
            "steps: 2",
            "steps: 2\npolicies:\n  a: {}\n  b: {rule.messages.Advice.rat: 0}",
            "mine/study.yaml:12: rule.messages.Advice.rat: unknown key",
        ),
        (
            "study.yaml",
            "steps: 2",
            "steps: 2\npolicies: {a: {seed: 2}}",
            "'seed' is not a key that a policy can change",
        ),
        (
            "study.yaml",
            "steps: 2",
            "steps: 2\nsweep:\n  rule.messages.Advice.rate: [1, 2]",
            "mine/study.yaml:11: rule.messages.Advice.rate: must be a chance",
        ),
    ],
)
def test_a_fault_has_its_place(own, file, old, new, message):
    path = own.with_name(file)
    path.write_text(path.read_text("utf-8").replace(old, new), "utf-8")
    assert message in refusal(bnsoc.Study.load, own)


def test_files_are_read_once_at_loading(own):
    study = bnsoc.Study.load(own)
    expected = study.run().table
    for path in own.parent.iterdir():
        path.unlink()
    pd.testing.assert_frame_equal(study.override({"title": "again"}).run().table, expected)


def test_objects_say_what_a_file_says():
    def message(seeds, energy, rate):
        return bnsoc.Message(over="broadcast", seeds=seeds, energy=energy, rate=rate, waning=0.9, wanes_from="launch")

    levels = ["high", "medium", "low"]
    study = bnsoc.Study(
        agents=90,
        traits={
            "Loc": bnsoc.Trait(balanced=levels),
            "Ob": {"balanced": levels},
            "SocEco": bnsoc.Trait(normal={"mean": 1, "sd": 1}, states=["poor", "medium", "rich"], cuts=[0.3, 1.7]),
        },
        graphs={
            "broadcast": graphs.Random(),
            "neighbourhoods": graphs.Concentric(rings=2),
            "friends": graphs.HubAndSpoke(spokes=5),
        },
        rule=bnsoc.Diffusion(
            network=bnsoc.load("gene_meme"), messages={"HAdv": message(3, 1, 0.03), "Ad": message(15, 0.5, 0.05)}
        ),
        policies={
            "random": {},
            "concentric": {
                "rule.messages.HAdv.over": "neighbourhoods",
                "rule.messages.HAdv.seeds.0.target": "innermost",
                "graphs.neighbourhoods.rings": 5,
            },
            "hub_and_spoke": {"rule.messages.HAdv.over": "friends"},
        },
        steps=50,
        replicates=5,
        seed=1,
    )
    pd.testing.assert_frame_equal(
        study.run().table, bnsoc.Study.load("gene_meme", {"replicates": 5}).run().table, check_exact=True
    )
    assert (study.replace(agents=900).agents, study.agents) == (900, 90)


def test_recording_fewer_steps_changes_neither_them_nor_the_outcome():
    study = bnsoc.Study.load("gene_meme", {"replicates": 3})
    whole, thin = study.run(), study.override({"record.every": 20}).run()
    pd.testing.assert_frame_equal(
        thin.table, whole.table[whole.table["step"].isin([0, 20, 40, 50])].reset_index(drop=True)
    )
    assert_allclose(thin.summary()["outcome"], whole.table.groupby("policy", observed=True)["Act"].mean())


def test_a_sweep_runs_every_combination_as_an_override_would():
    sweep = {"rule.messages.Ad.rate": [0.01, 0.2], "agents": [45, 90]}
    study = bnsoc.Study.load("gene_meme", {"replicates": 2, "steps": 3})
    result = study.override({"sweep": sweep}).run()
    assert list(result.table.columns[:5]) == ["policy", *sweep, "replicate", "step"]
    assert len(result.compare()) == 12
    point = result.table[(result.table["agents"] == 45) & (result.table["rule.messages.Ad.rate"] == 0.2)]
    alone = study.override({"rule.messages.Ad.rate": 0.2, "agents": 45}).run().table
    pd.testing.assert_frame_equal(point.drop(columns=list(sweep)).reset_index(drop=True), alone)


DRIFT_STUDY = "agents: 2\nrule: {kind: %s, speed: 1.5}\nsteps: 2"


def test_a_rule_from_a_plugin_file(write, cli):
    printed = cli(
        "run", write("s.yaml", DRIFT_STUDY % "drift"), "--plugin", write("mine.py", DRIFT), "--format", "json"
    ).stdout
    assert [row["place"] for row in json.loads(printed)] == [0, 1.5, 3]
    assert "bad.py:2: NameError" in cli("run", "s.yaml", "--plugin", write("bad.py", "x = 1\ny = z"), status=1).stderr


def test_a_rule_from_an_entry_point(write, monkeypatch, tmp_path):
    write("site/wandering.py", DRIFT)
    write("site/wandering-1.dist-info/METADATA", "Name: wandering\nVersion: 1")
    write("site/wandering-1.dist-info/entry_points.txt", "[bnsoc.rules]\nwander = wandering:Drift")
    monkeypatch.syspath_prepend(tmp_path / "site")
    assert bnsoc.Study.load(write("s.yaml", DRIFT_STUDY % "wander")).run().table["place"].tolist() == [0, 1.5, 3]


def test_an_override_adds_one_dotted_key_to_a_policy_or_a_sweep():
    study = bnsoc.Study.load(
        "gene_meme", {"policies.concentric.traits.Loc": "high", "sweep.rule.messages.Ad.rate": [0.1, 0.2]}
    )
    assert [variant.population.set_nodes for variant in study.first_point] == [set(), {"Loc"}, set()]
    assert [variant.rule.messages["Ad"].rate for variant in study.variants[::3]] == [0.1, 0.2]


def test_a_study_keeps_no_tie_to_the_callers_containers():
    message = {"over": "g", "rate": 0.1, "seeds": 1}
    study = bnsoc.Study(
        agents=3, graphs={"g": "random"}, rule={"kind": "diffusion", "messages": {"M": message}}, steps=1
    )
    message["rate"] = 1
    assert study.replace(steps=3).rule.messages["M"].rate == 0.1
    with pytest.raises(TypeError, match="immutable"):
        study.graphs.clear()


def test_faults_in_different_parts_of_a_study_come_together():
    changes = {"rule.messages.Ad.over": "nope", "record.by": "Lc", "traits.Lok": "high", "traits.Loc": None}
    said = refusal(bnsoc.Study.load, "gene_meme", changes)
    assert [fault in said for fault in ("'nope'", "'Lc'", "'Lok' nearly matches")] == [True] * 3


def test_many_subgroups_with_a_blank(write):
    survey = {"path": write("p.csv", "id,G\n" + "".join(f"{n},g{n}\n" for n in range(127)) + "last,\n"), "id": "id"}
    changes = {"survey": survey, "agents": None, "record.by": "G", "replicates": 1, "steps": 0}
    table = bnsoc.Study.load("outbreak", changes).run().table
    assert (table["agents"] == 1).all()
    assert_allclose(table["spread"], 0, atol=1e-8)


def test_an_outcome_without_a_value_is_reported_as_such(cli):
    words = "agents=50 steps=1 replicates=2 outcome.measure=exponent sweep.rule.model.discount=[0.1,0.5]"
    cli("run", "baby_names", *[word for setting in words.split() for word in ("--set", setting)], "--out", "out")
    assert pd.read_csv("out/comparison.csv")["mean"].isna().all()


def test_a_survey_may_be_a_dataframe_and_a_policy_may_replace_a_column():
    people = pd.DataFrame({"Trust": ["low", None], "Access": ["hard", "hard"]})
    policies = {"as_is": {}, "clinics": {"traits.access": "easy"}}
    study = bnsoc.Study(survey=people, rule=bnsoc.Diffusion(network="vaccine"), policies=policies, steps=0)
    expected = [
        bnsoc.load("vaccine").predict(people.assign(Access=state), "Uptake").iloc[:, 0].mean()
        for state in ("hard", "easy")
    ]
    assert_allclose(study.run().summary()["Uptake"], expected)
    assert "traits that the policy sets, whatever their causes: Access (in clinics)" in study.bindings()


def test_a_run_says_what_will_not_happen_as_written():
    changes = {"sweep": {"rule.messages.Advice.seeds.0.agents": ["0.01%"]}, "policies.no_campaign": None, "steps": 5}
    said = "\n".join(bnsoc.Study.load("vaccine", changes).bindings())
    for notice in ("replaces that part of the policy's", "rounds to nobody", "comes after the last step"):
        assert notice in said


def test_a_number_never_gives_another_agent_than_the_one_of_that_id():
    graph = graphs.from_networkx(nx.DiGraph([(2, 1), (1, 70)]))
    rule = bnsoc.Diffusion(messages={"M": {"over": "g", "rate": 0, "seeds": {"target": [2]}}})
    result = bnsoc.Study(graphs={"g": graph}, rule=rule, steps=0, record={"agents": True}).run()
    assert "write '2' or position=2" in refusal(result.agent, 2)
    assert [result.agent(which).id for which in ("2", 1, 70, 0)] == ["2", "1", "70", "2"]
    assert result.agent(position=2).id == "70"


def test_a_sweep_tells_apart_objects_that_print_alike():
    swept = [graphs.from_networkx(graph) for graph in (nx.path_graph(10), nx.complete_graph(10))]
    rule = bnsoc.Diffusion(messages={"M": {"over": "g", "rate": 1, "seeds": {"target": [0]}}})
    study = bnsoc.Study(graphs={"g": swept[0]}, rule=rule, steps=1, sweep={"graphs.g": swept})
    result = study.run()
    assert result.summary().set_index("graphs.g")["M.reached"].to_dict() == {
        "<Influence: 10 agents> (1)": 0.2,
        "<Influence: 10 agents> (2)": 1,
    }
    assert "when that is one given in Python (2)" in result.report()
    assert "listed twice" in refusal(study.replace, sweep={"steps": [1, 1]})
    assert "from_pandas_edgelist" in refusal(study.replace, graphs={"g": nx.to_pandas_edgelist(nx.path_graph(3))})
