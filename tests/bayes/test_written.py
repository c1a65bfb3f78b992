import itertools
import json
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.bayes.written import as_document, remarks, restored, written_cpt
from tests.bayes.written_cpts import FORMS, LADDER, LEVELS, NOISY, OVERRIDE, PLAIN, by_name, network
from tests.support import ROOT, draw_tables, refusal

ORDER = {"A": LEVELS, "B": ["yes", "no"], "Y": ["bad", "mild", "none"]}
CPTS = [
    *({**form, "confidence": {"high": 5, "low": {"no": 9}}, "monotone": {"A": "same"}} for form in FORMS.values()),
    {"ladder": LADDER | {"confidence": [3, None, 8]}, "order": {"A": {"low": 1, "high": 0, "medium": 0.25}}},
    {"noisy_max": NOISY | {"confidence": {"leak": 50, "causes": {"A": 5}}}},
]


def with_parts(cpt):
    part = network(**cpt)
    parts = {"p": {"network": part, "connect": {"A": "X"}}, "q": {"network": part}}
    return bnsoc.Network({"X": {"states": ["low", "high", "medium"]}}, parts=parts)


def documents(one):
    return json.loads(json.dumps({node: as_document(written_cpt(one, node)) for node in one.nodes}))


def written_out(one):
    return bnsoc.Network({name: one.nodes[name].replace(cpt=cpt) for name, cpt in documents(one).items()})


def assert_same_draws(found, expected):
    tables, wanted = (draw_tables(one, 0, range(20), 30) for one in (found, expected))
    assert list(tables) == list(wanted)
    for node in wanted:
        assert_allclose(tables[node], wanted[node], atol=1e-12)


def test_written_rows_have_names_places_and_confidence(write):
    text = """
        nodes:
          A: {states: [on, off]}
          Y:
            states: [yes, no]
            parents: [A]
            cpt:
              confidence: 7
              noisy_max:
                confidence: {leak: 90}
                leak: [0.1, 0.9]
                causes: {A: {on: [0.6, 0.4]}}
              table: {off: no}
    """
    written = written_cpt(bnsoc.load(write("n.yaml", text)), "Y")
    rows = [(written.names[row], written.place_of(row).line, written.confidence[row]) for row in (0, 1, 3)]
    assert rows == [("leak", 10, 90), ("effect of A=on", 11, 7), ("A=off", 12, 7)]
    assert written.implied.tolist() == [False, False, True, False]


def test_a_cause_that_is_not_at_work_does_not_lower_a_rows_confidence():
    one = network(noisy_max=NOISY | {"confidence": {"leak": 100, "causes": 15}})
    assert one.tables["Y"].confidence.tolist() == [[15, 15], [15, 15], [15, 100]]


def test_a_forms_row_takes_the_least_confidence_of_the_rows_that_it_makes():
    one = network(ladder=LADDER, table=OVERRIDE, confidence={"high": 40, "medium": {"yes": 20, "no": 3}})
    assert written_cpt(one, "Y").confidence.tolist() == [40, 20, 20, 3]
    assert "least confidence" in one.notes[0].message
    assert_allclose(one.tables["Y"].confidence, [[40, 40], [20, 3], [np.nan, np.nan]])


@pytest.mark.parametrize("cpt", CPTS)
def test_a_cpt_written_out_gives_the_same_draws(cpt):
    for one in (network(**cpt), with_parts(cpt)):
        assert_same_draws(written_out(one), one)
        assert_same_draws(pickle.loads(pickle.dumps(one)), one)
        assert not list(remarks(written_out(one)))


def test_two_roots_connected_to_one_node_are_written_out_as_rows():
    part = network(b=LEVELS, ladder=LADDER)
    one = bnsoc.Network({"X": {"states": LEVELS}}, parts={"p": {"network": part, "connect": {"A": "X", "B": "X"}}})
    assert_allclose(written_out(one).tables["p.Y"].probabilities, part.tables["Y"].probabilities[[0, 1, 2], [0, 1, 2]])


def test_a_written_form_is_restored_only_while_it_makes_the_table(caplog):
    one = with_parts(CPTS[1])
    plain = one.with_probabilities({node: table.probabilities for node, table in one.tables.items()})
    assert written_cpt(plain, "q.Y").form is None
    assert_same_draws(restored(plain, documents(one)), one)
    edited = restored(plain.with_probabilities({"q.Y": one.tables["q.Y"].probabilities[::-1]}), documents(one))
    assert written_cpt(edited, "q.Y").form is None
    assert "The tables of q.Y have changed" in caplog.text


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_with_its_orders_stated_a_cpt_means_the_same_in_any_network(form):
    cpt = {**form, "order": ORDER, "monotone": {"A": "same"}}
    for a, y in itertools.product(itertools.permutations(LEVELS), itertools.permutations(ORDER["Y"])):
        other = network(a, ["no", "yes"], y, **cpt)
        assert_allclose(by_name(other, other.tables["Y"].probabilities), network(**form).tables["Y"].probabilities)
        assert not other.monotonicity_breaches()
        assert network(a, y=y, **cpt | {"monotone": {"A": "opposite"}}).monotonicity_breaches()
        # What other formats are told must hold in the network's own order.
        assert not other.with_cpt("Y", other.cpt("Y")).monotonicity_breaches()


def test_ranks_space_a_parents_states():
    ladder = {"weights": {"A": 1, "B": 0}, "rows": ["bad", "none"]}
    one = network(ladder=ladder, order={"A": {"high": 0, "medium": "20%", "low": 1}})
    assert_allclose(one.tables["Y"].probabilities[:, 0, 0], [1, 0.8, 0])


@pytest.mark.parametrize(
    ("cpt", "message"),
    [
        ({"table": PLAIN, "order": {"C": LEVELS}}, "'C' is not Y or one of its parents"),
        ({"table": PLAIN, "order": {"A": ["high", "low"]}}, "list each of the states of A once"),
        ({"table": PLAIN, "order": {"A": "high"}}, "expected a list of states"),
        ({"table": PLAIN, "order": {"B": {"yes": 0, "no": 2}}}, "from 0 to 1"),
        ({"table": PLAIN, "estimate": {"name": "Y", "parents": {"A": "B"}}}, "a name of its own"),
        ({"ladder": LADDER | {"confidence": [1, 2]}}, "one for each of the 3 rows"),
        ({"ladder": LADDER | {"confidence": 0}}, "above 0"),
        ({"noisy_max": NOISY | {"confidence": {"causes": {"C": 3}}}}, "Choose from: A, B"),
        ({"noisy_max": NOISY, "order": {"Y": ["none", "mild", "bad"]}}, "in `order`, list its states"),
    ],
)
def test_bad_orders_and_confidences_are_refused(cpt, message):
    assert message in refusal(network, **cpt)


def test_a_long_list_of_bad_rows_says_how_many_remain():
    child = {"states": ["a", "b"], "parents": ["A"], "cpt": {"table": np.ones((300, 2))}}
    assert "101 more rows" in refusal(bnsoc.Network, {"A": {"states": list(range(300))}, "Y": child})


def test_check_names_uniform_roots_and_unstated_orders(cli, write):
    text = """
        nodes:
          A: {states: [high, low]}
          B: {states: [yes, no], cpt: {table: {yes: 0.2, no: 0.8}}}
          C: {states: [yes, no], cpt: {table: [0.2, 0.8]}}
          Y: {states: [yes, no], parents: [A, B], cpt: {ladder: {weights: {A: 1, B: 0}, rows: [yes, no]}}}
    """
    notes = cli("check", write("n.yaml", text).name).stderr.splitlines()
    assert notes[0] == "note: uniform for want of a CPT: A"
    assert [(note.split(": ")[1], note.split("add ")[1]) for note in notes[1:]] == [
        ("n.yaml:4", "`states: [yes, no]`"),
        ("n.yaml:5", "`order: {A: [high, low]}`"),
    ]


@pytest.mark.parametrize("path", sorted((ROOT / "networks").glob("*.yaml")), ids=lambda path: path.stem)
def test_every_bundled_cpt_states_its_orders(path):
    assert [found for found in remarks(bnsoc.load(path)) if "reordered" in found.message] == []
