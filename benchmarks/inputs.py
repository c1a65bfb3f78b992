"""Invented networks, tables, graphs and studies of any size, written to the working folder."""

import json
from pathlib import Path
from typing import Any

import networkx as nx
import numpy as np
import pandas as pd

import bnsoc
from benchmarks.sampling import sample

RATE = "rule.messages.N0.rate"


def network(size: int, seed: int = 0) -> bnsoc.Network:
    """Three states a node, and up to three parents among the six nodes before it."""
    rng, nodes = np.random.default_rng(seed), {}
    for number in range(size):
        near = np.random.default_rng(number).permutation(min(number, 6))[: 0 if number < 4 else 1 + number % 3]
        cpt = bnsoc.Cpt(table=rng.dirichlet(np.ones(3), [3] * len(near)))
        nodes[f"N{number}"] = bnsoc.Node(
            states=["a", "b", "c"], scores=[1, 0.5, 0], parents=[f"N{number - 1 - back}" for back in near], cpt=cpt
        )
    return bnsoc.Network(nodes, outputs=[f"N{size - 1}"])


def saved(size: int, ending: str = "yaml", seed: int = 0) -> str:
    bnsoc.save(network(size, seed), name := f"net{seed}.{ending}", force=True)
    return name


def cases(count: int, blanks: float = 0.0, size: int = 30) -> pd.DataFrame:
    return sample(network(size), count, 0, blanks=blanks)


def written(table: pd.DataFrame, name: str) -> str:
    writers = {".xlsx": table.to_excel, ".csv": table.to_csv, ".parquet": table.to_parquet}
    writers[Path(name).suffix](name, index=False)
    return name


def scenarios(rows: int) -> str:
    sizes = [10] * round(np.log10(rows))
    roots = {f"R{number}": {"states": list("abcdefghij")} for number in range(len(sizes))}
    ladder = {"weights": {root: 1 + number / 7 for number, root in enumerate(roots)}, "rows": [[1, 0], [0, 1]]}
    nodes = roots | {"Out": {"states": ["y", "n"], "scores": [1, 0], "parents": list(roots), "cpt": {"ladder": ladder}}}
    Path("wide.yaml").write_text(str({"nodes": nodes}))
    return "wide.yaml"


def graph_file(ties: int, ending: str) -> str:
    """With ten ties an agent, and words for ids."""
    sources, targets, _ = bnsoc.graphs.Random(degree=10).build(ties // 10).edges()
    table = pd.DataFrame({"source": sources, "target": targets}).astype(str).radd("p")
    if ending == "csv":
        return written(table, "ties.csv")
    writers = {"graphml": nx.write_graphml, "gml": nx.write_gml, "net": nx.write_pajek}
    writers[ending](nx.from_pandas_edgelist(table, create_using=nx.DiGraph), name := f"ties.{ending}")
    return name


def _study_file(**keys: Any) -> str:
    Path("study.yaml").write_text(json.dumps(keys))
    return "study.yaml"


def campaign(respondents: int, ending: str = "csv", **changes: Any) -> str:
    """Three priced policies on 30 nodes. The survey has blanks, and most of its columns lie below the message."""
    answers = cases(respondents, 0.1).iloc[:, 2:26:3]
    message = {"over": "ties", "rate": 0.1, "waning": 0.9, "seeds": 0, "shared_if": {"N4": "a"}}
    message["levels"] = {"c": 0.3, "b": 0.6, "a": 1}
    seeds = "rule.messages.N0.seeds"
    keys = {
        "survey": {"path": written(answers, f"people.{ending}")},
        "graphs": {"ties": {"kind": "small_world", "degree": 6}},
        "rule": {"kind": "diffusion", "network": saved(30), "messages": {"N0": message}},
        "policies": {
            "nothing": {},
            "leaflets": {seeds: [{"agents": "5%", "cost": 1}]},
            "visits": {seeds: [{"agents": "2%", "target": "hubs", "cost": 3}]},
        },
        "outcome": {"measure": "N29", "worth": 1000},
        "steps": 15,
        "replicates": 4,
    }
    return _study_file(**keys | changes)


def uncertain_campaign(draws: int) -> str:
    return campaign(300, uncertainty={"draws": draws, "confidence": 30, "parameters": {RATE: {"between": [0.05, 0.2]}}})


def swept_campaign(points: int) -> str:
    return campaign(300, sweep={RATE: np.linspace(0.05, 0.2, points).tolist()})


def adoption(agents: int) -> str:
    """Two tracked nodes that read their neighbours, on people and ties from files."""
    rng, yes_no = np.random.default_rng(0), ["yes", "no"]
    nodes: dict[str, Any] = {
        "Age": {"states": ["young", "old"], "bands": {"young": 18, "old": 50}},
        "Seen": {"states": ["none", "one", "more"], "bands": {"none": 0, "one": 1, "more": 2}},
        "Met": {"states": yes_no},
    }
    for name, parents, shape in (("Aware", ["Age", "Met"], (2, 2)), ("Owns", ["Age", "Seen", "Aware"], (2, 3, 2))):
        chances = rng.uniform(0.01, 0.1, shape)
        cpt = {"table": np.stack([chances, 1 - chances], axis=-1), "confidence": 10}
        nodes[name] = {"states": yes_no, "parents": parents, "cpt": cpt}
    bnsoc.save(bnsoc.Network(nodes), "adoption.yaml", force=True)
    people = pd.DataFrame({"id": [f"p{number}" for number in range(agents)], "Age": rng.integers(18, 90, agents)})
    rule = {
        "kind": "diffusion",
        "network": "adoption.yaml",
        "tracked": {name: {"start": "no", "keeps": "yes"} for name in ("Aware", "Owns")},
        "roots": {
            "Seen": {"count": {"Owns": "yes"}, "over": "ties"},
            "Met": {"contact": {"Aware": "yes"}, "over": "ties", "rate": 0.1, "state": "yes"},
        },
    }
    graphs = {"ties": {"kind": "file", "path": graph_file(10 * agents, "csv"), "directed": True}}
    return _study_file(survey={"path": written(people, "people.csv"), "id": "id"}, graphs=graphs, rule=rule, steps=20)


def history(agents: int) -> tuple[str, str]:
    """A study, and who changed when in one run of it."""
    study = adoption(agents)
    changes = bnsoc.Study.load(study, {"record.history": True}).run().history()
    return study, written(changes[["agent", "step", "node", "state"]], "changes.csv")


def curve(agents: int) -> tuple[str, str]:
    """A study with two uncertain numbers, and the totals of one run of it."""
    message = {"over": "ties", "rate": 0.08, "seeds": "2%", "shares_for": 4}
    priors = {RATE: {"between": [0.02, 0.2]}, "rule.messages.N0.seeds": {"between": ["1%", "10%"]}}
    study = _study_file(
        agents=agents,
        graphs={"ties": {"kind": "scale_free", "degree": 6}},
        rule={"kind": "diffusion", "messages": {"N0": message}},
        steps=15,
        uncertainty={"parameters": priors},
    )
    totals = bnsoc.Study.load(study, {"uncertainty": None}).run().table
    return study, written(totals[["step", "N0.reached"]], "seen.csv")
