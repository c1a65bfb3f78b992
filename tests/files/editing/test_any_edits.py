"""Properties that hold for any sequence of edits."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

import bnsoc
from bnsoc.files.editing import patching
from bnsoc.files.editing.opening import edit
from tests.cough import FILES
from tests.support import assert_same_network, enumerated

NAMES = [
    "yes",
    "no",
    "None",
    "0",
    "007",
    "a: b",
    "x, y",
    "é/ü",
    "<b>",
    "# not",
    "- it",
    "'q\"",
    "*",
    "50%",
    "con",
    "a.b",
]
FILE_NAMES = ["yes", "no", "None", "0", "007", "a.b", "é ü", "table", "order", "causes", "leak"]


@pytest.fixture
def cough(cough, monkeypatch):
    monkeypatch.setattr(patching, "rewritten", None)  # every save must be made in place
    return edit(cough)


def shuffled(rng, names):
    return rng.sample(list(names), len(names))


def unused(rng, taken):
    return rng.choice([name for name in NAMES if name.lower() not in map(str.lower, taken)])


def relabelling(rng, editable):
    nodes = editable.checked.network.nodes
    name = rng.choice(list(nodes))
    states = nodes[name].states
    return rng.choice(
        [
            ("rename_node", name, rng.choice([one for one in FILE_NAMES if one not in nodes] or [name])),
            ("rename_state", name, rng.choice(states), unused(rng, [*states, "no", "none"])),
            ("reorder_states", name, shuffled(rng, states)),
            ("reorder_states", name, states[::-1]),
            ("reorder_parents", name, shuffled(rng, nodes[name].parents)),
            ("reorder_nodes", shuffled(rng, nodes)),
        ]
    )


def any_edit(rng, editable):
    nodes = editable.checked.network.nodes
    name, other = rng.choice(list(nodes)), rng.choice(list(nodes))
    states, cpt = nodes[name].states, editable.checked.nodes[name].cpt.cpt
    parent, row = rng.choice(nodes[name].parents or [other]), rng.choice([*cpt.form_keys(), *cpt.table_keys()])
    return rng.choice(
        [
            *(relabelling(rng, editable) for _ in range(4)),
            ("add_node", unused(rng, nodes), rng.sample(NAMES, rng.randint(1, 3)), [other][: rng.randint(0, 1)]),
            ("remove_node", name) if len(nodes) > 4 else ("describe", "two\nlines: # é"),
            ("add_arc", other, name, rng.choice([None, nodes[other].states[0]])),
            ("remove_arc", parent, name, rng.choice([None, None, nodes[parent].states[-1]])),
            ("add_state", name, unused(rng, states)),
            ("remove_state", name, rng.choice(states)),
            ("set_row", name, row, rng.choice([None, {rng.choice(states): "100%"}])),
            ("set_probability", name, row, rng.choice(states), rng.choice([0.25, "1/3", "0,5", "x", ""]), True),
            ("set_confidence", name, rng.choice([None, 12, 3.5]), rng.choice([row, row, None])),
            ("set_form", name, rng.choice(["table", "ladder", "noisy_max"])),
            ("set_ladder_length", name, rng.randint(2, 4)),
            ("set_monotone", name, parent, rng.choice([None, "same"])),
            ("describe_node", name, rng.choice(NAMES)),
            ("set_source", name, rng.choice(NAMES)),
            ("set_role", name, "outputs", rng.random() < 0.5),
        ]
    )


def finished(editable):
    for name, checked in editable.checked.nodes.items():
        count = len(checked.node.states)
        for key in (*checked.cpt.unfilled, *checked.cpt.problems):
            if key.kind in ("weight", "rank"):
                editable = getattr(editable, f"set_{key.kind}")(name, *key.at, 0.3)
            else:
                editable = editable.set_row(name, key, [f"{at + 1}/{count * (count + 1) // 2}" for at in range(count)])
        for state in checked.node.states if checked.faults else ():
            editable = editable.set_score(name, state, 1)
    return editable


def assert_alike(found, expected):
    assert_same_network(found, expected, 1e-12)
    assert (list(found.nodes), found.inputs, found.outputs) == (list(expected.nodes), expected.inputs, expected.outputs)
    assert (found.name, found.description) == (expected.name, expected.description)
    for name, node in expected.nodes.items():
        assert (
            found.nodes[name].model_copy(update={"cpt": None}).model_dump()
            == node.model_copy(update={"cpt": None}).model_dump()
        )
        ours, theirs = found.tables[name], expected.tables[name]
        np.testing.assert_array_equal(ours.confidence, theirs.confidence)
        assert (ours.source, dict(ours.monotone)) == (theirs.source, dict(theirs.monotone))


@pytest.mark.parametrize("seed", range(25))
def test_any_edits_saved_and_read_again_give_the_network_in_memory(cough, seed):
    rng, editable, made = random.Random(seed), cough, 0
    for step in range(25):
        name, *arguments = any_edit(rng, editable)
        try:
            editable, made = getattr(editable, name)(*arguments), made + 1
        except bnsoc.BnsocError as error:
            assert re.search("cycle|already|only|not a (parent|ladder)|no parents|absent|made from", str(error))
        assert not any(node.cpt.faults for node in editable.checked.nodes.values()), (name, arguments)
        if step % 8 == 7:
            editable.save()
            again = edit("networks/cough.yaml")
            assert (again.unfilled, again.problems) == (editable.unfilled, editable.problems)
            editable = rng.choice([editable, again])
    editable = finished(editable)
    editable.save()
    assert made > 10
    assert_alike(bnsoc.load("networks/cough.yaml"), editable.network())


@pytest.mark.parametrize("seed", range(15))
def test_renaming_and_reordering_change_no_posterior_and_lose_no_comment(cough, seed):
    rng, editable = random.Random(seed), cough
    original = bnsoc.load("networks/cough.yaml")
    nodes = {name: name for name in original.nodes}
    states = {name: list(node.states) for name, node in original.nodes.items()}
    for _ in range(15):
        name, *arguments = relabelling(rng, editable)
        editable = getattr(editable, name)(*arguments)
        first = next((first for first, now in nodes.items() if now == arguments[0]), None)
        if name == "rename_node":
            nodes[first] = arguments[1]
        elif name == "rename_state":
            states[first][states[first].index(arguments[1])] = arguments[2]
    editable.save()
    saved = bnsoc.load("networks/cough.yaml")
    for seen, node in original.nodes.items():
        at = rng.randrange(len(node.states))
        for target in original.nodes:
            found = saved.query(nodes[target], {nodes[seen]: states[seen][at]})[nodes[target]][states[target]]
            np.testing.assert_allclose(found, enumerated(original, target, {seen: node.states[at]}), atol=1e-12)
    assert not saved.monotonicity_breaches()
    assert saved.nodes[nodes["Air"]].position(75) == saved.nodes[nodes["Air"]].states.index(states["Air"][1])
    cough_node = saved.nodes[nodes["Cough"]]
    assert [cough_node.scores[cough_node.states.index(state)] for state in states["Cough"]] == [2, 1, 0]
    for first, now in nodes.items():
        assert sorted(np.nan_to_num(saved.tables[now].confidence).ravel()) == pytest.approx(
            sorted(np.nan_to_num(original.tables[first].confidence).ravel())
        )
    text = "".join(path.read_text("utf-8") for path in Path().rglob("*.y*ml"))
    assert all(word in text for word in ("ladder:", "noisy_max:", *re.findall("# keep.*", "".join(FILES.values()))))
