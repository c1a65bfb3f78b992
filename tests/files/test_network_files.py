import itertools

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnsoc
from tests.support import refusal, yes_no

NETWORK = """
cpts: cpts
nodes:
  Rain: {states: [yes, no]}
  Tap: {states: [on, off]}
  Wet: {states: [wet, dry], parents: [Rain, Tap]}
"""
WET = """
given: [Tap, Rain]
table:
  on:
    yes: [0.99, 0.01]
    no: [0.9, 0.1]
  off:
    yes: [0.75, 0.25]
    no: [0, 1]
"""
EXPECTED = [[[0.99, 0.01], [0.75, 0.25]], [[0.9, 0.1], [0, 1]]]


@pytest.fixture
def load(write):
    def load_files(network=NETWORK, wet=WET):
        write("cpts/Wet.yaml", wet)
        return bnsoc.load(write("net.yaml", network))

    return load_files


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("[0.75, 0.25]", "[75%, 1/4]"),
        ("[0.75, 0.25]", "{dry: 25e-2, wet: .75}"),
        ("[0.75, 0.25]", '["0,75", "0,25"]'),
        ("[0, 1]", "dry"),
        ("  on:", "  ' ON ':"),
        ("given: [Tap, Rain]", "\ufeffGiven:\u00a0[tap, RAIN]"),
        ("\n", "\r\n"),
    ],
)
def test_ways_to_write_one_table(load, old, new):
    assert_allclose(load(wet=WET.lstrip().replace(old, new)).tables["Wet"].probabilities, EXPECTED)


def test_names_are_text_as_typed(write):
    states = ["yes", "off", "None", "null", "~", "007", "010", "1.10", "1e-3", "NA"]
    network = bnsoc.load(write("net.yaml", f"nodes:\n  no: {{states: [{', '.join(states)}]}}"))
    assert network.nodes["no"].states == tuple(states)


def test_a_files_own_order_of_states(load):
    network = load(wet="states: [dry, wet]" + WET)
    assert_allclose(network.tables["Wet"].probabilities, np.flip(EXPECTED, -1))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[0.9, 0.1]", "[0.9, 0.3]", "cpts/Wet.yaml:5: Wet given Tap=on, Rain=no sums to 1.2, not 1: [0.9, 0.3]"),
        ("[0.9, 0.1]", "[90, 0.1]", "sums to 90.1, not 1: [90, 0.1]. Write percentages with %"),
        ("[0.9, 0.1]", "[1.1, -0.1]", "cpts/Wet.yaml:5: Wet given Tap=on, Rain=no has a negative number"),
        ("    no: [0.9, 0.1]\n", "", "cpts/Wet.yaml:3: Wet given Tap=on, Rain=no is missing"),
        ("no: [0.9, 0.1]", "yes: [0.9, 0.1]", "cpts/Wet.yaml:5: table.on.yes is given twice (first on line 4)"),
        ("no: [0.9, 0.1]", "YES: [0.9, 0.1]", "cpts/Wet.yaml:5: Wet given Tap=on: Rain=yes is given twice"),
        ("  off:", "  of:", "cpts/Wet.yaml:6: Wet: 'of' is not a state of Tap; did you mean 'off'?"),
        ("[0.9, 0.1]", "[0,9, 0,1]", "cpts/Wet.yaml:5: Wet given Tap=on, Rain=no: 4 numbers for the 2 states"),
        ("[0.9, 0.1]", "[0.9, nan]", "cpts/Wet.yaml:5: Wet given Tap=on, Rain=no: 'nan' is not a finite number"),
        ("[0.9, 0.1]", "[0.9, 0.1", "cpts/Wet.yaml:6: this is not valid YAML"),
        ("no: [0.9, 0.1]", "no:[0.9, 0.1]", "put a space after the colon"),
        ("    no: [0.9", "\tno: [0.9", "indent with spaces"),
        ("table:", "tabel:", "cpts/Wet.yaml:2: tabel: unknown key; did you mean 'table'?"),
        ("given: [Tap, Rain]\n", "", "say in which order `table` nests the parents"),
        ("[Tap, Rain]", "[Tap]", "cpts/Wet.yaml:1: given: list each of the parents of Wet once"),
        ("given", "confidence: 0\ngiven", "cpts/Wet.yaml:1: the confidence of Wet: must be a number of cases above 0"),
    ],
)
def test_a_fault_in_a_cpt_has_its_file_line_and_row(write, cli, old, new, message):
    write("cpts/Wet.yaml", WET.replace(old, new))
    assert message in cli("query", write("net.yaml", NETWORK), status=1).stderr


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("[Rain, Tap]", "[Rain, Tpa]", "net.yaml:5: the parents of Wet: 'Tpa' is not a node; did you mean 'Tap'?"),
        ("[yes, no]}", "[yes, no], parents: [Wet], cpt: {table: {wet: yes, dry: no}}}", "a cycle: Rain -> Wet -> Rain"),
        ("[on, off]", "[on, on]", "net.yaml:4: nodes.Tap.states: 'on' is listed twice"),
        ("cpts: cpts", "format: 2\nnew_key: 1", "net.yaml:1: format: this file is in format 2"),
        ("cpts: cpts", "cpts: nowhere", "net.yaml:1: cpts: there is no folder nowhere"),
        ("  Wet:", "  Damp:", "cpts/Wet.yaml: 'Wet' is not a node of net.yaml"),
        ("cpts: cpts", "cpts: cpts\noutputs: [Wett]", "net.yaml:2: outputs: 'Wett' is not a node"),
        ("[on, off]", "[on, off], scores: [1]", "net.yaml:4: nodes.Tap.scores: 1 scores for 2 states"),
    ],
)
def test_a_fault_in_a_network_has_its_line(load, old, new, message):
    assert message in refusal(load, NETWORK.replace(old, new))


def test_check_reports_every_fault_in_one_pass(write, cli):
    write("cpts/Wet.yaml", WET.replace("[0.9, 0.1]", "[0.9, 0.3]").replace("    no: [0, 1]\n", ""))
    write("cpts/Rian.yaml", "table: [0.5, 0.5]")
    write("net.yaml", NETWORK + "  Mud: {states: [a], parents: [Wet]}\n  Sun: {state: [a]}\n")
    said = cli("check", "net.yaml", status=1).stderr
    for fault in (
        "sums to 1.2",
        "Rain=no is missing",
        "did you mean 'Rain'",
        "Mud has parents but no CPT",
        "did you mean 'states'",
    ):
        assert fault in said


def test_check_notes_rescaled_rows_and_fails_a_broken_promise(load, cli):
    network = load(wet="monotone: {Rain: same}" + WET.replace("[0.9, 0.1]", "[0.9, 0.095]"))
    assert network.tables["Wet"].probabilities[1, 0, 0] == pytest.approx(0.9 / 0.995)
    assert "cpts/Wet.yaml:6: Wet given Tap=on, Rain=no sums to 0.995" in cli("check", "net.yaml").stderr
    load(wet="monotone: {Tap: opposite}" + WET)
    assert "cpts/Wet.yaml:8: Wet given Rain=yes, Tap=off breaks" in cli("check", "net.yaml", status=1).stderr


def test_a_skeleton_names_every_row_and_loads_once_filled(write, cli, tmp_path):
    write("net.yaml", NETWORK)
    cli("check", "net.yaml", "--skeletons")
    assert cli("check", "net.yaml", status=1).stderr.count("the row is empty") == 4
    path = tmp_path / "cpts/Wet.yaml"
    path.write_text(path.read_text().replace("# [wet, dry]", "[0.2, 0.8]"))
    assert bnsoc.load("net.yaml").query("Wet")["Wet"]["wet"] == pytest.approx(0.2)


P = [
    [0.9, 0.1, 0],
    [0.7, 0.2, 0.1],
    [0.5, 0.3, 0.2],
    [0.33, 0.34, 0.33],
    [0.2, 0.3, 0.5],
    [0.1, 0.2, 0.7],
    [0, 0.1, 0.9],
]
Q = [[0.9, 0.1, 0], [0.6, 0.25, 0.15], [0.33, 0.33, 0.34], [0.15, 0.25, 0.6], [0, 0.1, 0.9]]


@pytest.mark.parametrize(
    ("node", "weights", "rows"),
    [
        ("AdReact", {"Ad": 2, "SocEco": -1}, P),
        ("HAdvReact", {"HAdv": 1, "Loc": 1, "SocEco": 1}, P),
        ("React", {"HAdvReact": 1, "AdReact": -1}, Q),
    ],
)
def test_three_gene_meme_tables_are_ladders(node, weights, rows):
    network = bnsoc.load("gene_meme")
    ladder = network.with_cpt(node, bnsoc.Cpt(ladder=bnsoc.Ladder(weights=weights, rows=rows)))
    assert_allclose(ladder.cpt(node), network.cpt(node), atol=1e-15)


def test_a_ladder_interpolates_and_a_table_overrides_single_rows(load):
    wet = "given: [Rain, Tap]\nladder: {weights: {Rain: 3, Tap: 1}, rows: [wet, dry]}\ntable: {no: {off: [0.1, 0.9]}}"
    assert_allclose(load(wet=wet).tables["Wet"].probabilities[..., 0], [[1, 0.75], [0.25, 0.1]])


def test_a_ladder_between_its_rows_is_exact_to_the_last_digits(load):
    network = load(wet="ladder: {weights: {Rain: 2, Tap: 1}, rows: [[0.9, 0.1], [0.3, 0.7]]}")
    assert_allclose(network.cpt("Wet")["wet"], [0.9, 0.7, 0.5, 0.3], rtol=1e-15)


def test_noisy_max_is_the_strongest_of_independent_effects():
    leak, a, b1, b2 = np.random.default_rng(0).dirichlet(np.ones(3), 4).tolist()
    causes = {"A": {"y": a}, "B": {"two": b2, "one": b1}}
    child = {
        "states": ["bad", "mild", "none"],
        "parents": ["B", "A"],
        "cpt": {"noisy_max": {"leak": leak, "causes": causes}},
    }
    network = bnsoc.Network({"A": {"states": ["y", "n"]}, "B": {"states": ["zero", "one", "two"]}, "C": child})
    expected, absent = np.zeros((3, 2, 3)), [0, 0, 1]
    for (i, from_b), (j, from_a) in itertools.product(enumerate([absent, b1, b2]), enumerate([a, absent])):
        for x, y, z in itertools.product(range(3), repeat=3):
            expected[i, j, min(x, y, z)] += from_b[x] * from_a[y] * leak[z]
    assert_allclose(network.tables["C"].probabilities, expected, atol=1e-15)


def test_confidence_is_one_number_or_nested(load):
    confidence = load(wet="confidence: {on: 30, off: {no: 5}}" + WET).tables["Wet"].confidence
    assert_allclose(confidence, [[30, np.nan], [30, 5]])


def test_parts_nest_connect_by_state_name_and_may_share_a_parent(load, write):
    load()
    write(
        "garden.yaml", "nodes: {Storm: {states: [no, yes]}}\nparts: {lawn: {network: net.yaml, connect: {Rain: Storm}}}"
    )
    outer = """
        nodes: {Sky: {states: [yes, no], cpt: {table: [0.2, 0.8]}}}
        parts:
          front: {network: garden.yaml, connect: {Storm: Sky}}
          back: {network: garden.yaml, connect: {Storm: Sky, lawn.Tap: front.lawn.Tap}}
    """
    network = bnsoc.load(write("street.yaml", outer))
    assert list(network.nodes) == ["Sky", "front.lawn.Tap", "front.lawn.Wet", "back.lawn.Wet"]
    assert_allclose(network.tables["back.lawn.Wet"].probabilities, EXPECTED)
    assert network.tables["back.lawn.Wet"].place_of((1, 0)) == ("cpts/Wet.yaml", 5)

    sea = bnsoc.Part(network=bnsoc.load("sea_state"), connect={"SeaState": "Wind", "Visibility": "Wind"})
    both = bnsoc.Network({"Wind": {"states": ["high", "medium", "low"]}}, parts={"sea": sea})
    assert both.cpt("sea.Environment")["poor"].tolist() == [0.33, 0.5, 0.6]


def test_bad_parts_are_refused(load, write):
    load()
    write("b.yaml", "parts: {back: {network: a.yaml}}")
    assert "a part includes itself: a.yaml -> b.yaml -> a.yaml" in refusal(
        bnsoc.load, write("a.yaml", "parts: {p: {network: b.yaml}}")
    )
    path = write("c.yaml", "nodes: {X: {states: [a, b]}}\nparts:\n  p: {network: net.yaml, connect: {Rain: X, Wet: X}}")
    said = refusal(bnsoc.load, path)
    assert "c.yaml:3: parts.p.connect: X and Rain must have the same states" in said
    assert "'Wet' is not a root of the part" in said


def test_noisy_max_refuses_states_that_run_upwards_from_absent():
    loss = {"states": ["none", "severe"], "cpt": {"noisy_max": {"leak": [0.9, 0.1], "causes": {}}}}
    assert "from the strongest down to 'none'" in refusal(bnsoc.Network, {"Loss": loss})


def test_a_percentage_is_no_confidence(load):
    assert "a number of cases" in refusal(load, wet="confidence: 90%" + WET)


def test_a_cpt_can_be_edited_as_a_dataframe():
    network = bnsoc.load("vaccine")
    table = network.cpt("Worry")
    table.iloc[3] = [0.5, 0.5]
    edited = network.with_cpt("Worry", table.iloc[::-1, ::-1])
    assert edited.cpt("Worry").equals(table)
    assert_allclose(edited.tables["Worry"].confidence, network.tables["Worry"].confidence)


@pytest.mark.parametrize("parents", [["A"], ["A", "B"]])
def test_a_crosstab_is_a_cpt_whatever_the_order_of_its_parents(parents):
    network = yes_no(A=0.5, B=0.5, C=(parents, np.full([2] * len(parents), 0.5)))
    cases = pd.DataFrame(np.random.default_rng(0).choice(["yes", "no"], (60, 3)), columns=[*"ABC"])
    shares = pd.crosstab([cases[name] for name in parents[::-1]], cases["C"], normalize="index")
    given = dict(zip(parents, ["yes", "no"], strict=False))
    alike = cases[(cases[parents] == pd.Series(given)).all(axis=1)]
    row = tuple(given.values()) if len(given) > 1 else "yes"
    assert network.with_cpt("C", shares).cpt("C").loc[row, "no"] == pytest.approx((alike["C"] == "no").mean())
    turned = pd.crosstab([cases[name] for name in ["C", *parents[1:]]], cases["A"], normalize="index")
    assert "rows of the table must be by A" in refusal(network.with_cpt, "C", turned)
