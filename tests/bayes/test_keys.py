import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import bnsoc
from bnsoc.bayes.keys import parse_key
from bnsoc.bayes.setting import set_tables, with_keys
from bnsoc.bayes.written import written_cpt
from bnsoc.core.errors import Place
from tests.bayes.written_cpts import FORMS, LADDER, LEVELS, NOISY, OVERRIDE, PLAIN, network
from tests.support import draw_tables, refusal, with_key


def table(one, node="Y"):
    return one.tables[node].probabilities


def drawn(one, count=300, **options):
    return draw_tables(one, 0, range(count), **options)["Y"]


@pytest.mark.parametrize(
    ("text", "exact", "kind"),
    [
        ("uptake.TABLE.Yes.hard", "Uptake.table.yes.hard", "row"),
        ("Uptake.table.yes.hard.yes", "Uptake.table.yes.hard.yes", "entry"),
        ("Uptake.table.yes.hard.1", "Uptake.table.yes.hard.no", "entry"),
        ("Uptake.table.yes", "Uptake.table.yes", "other"),
        ("Trust.table.high", "Trust.table.high", "entry"),
        ("Age.table", "Age.table", "row"),
        ("Benefit.ladder.weights.advice", "Benefit.ladder.weights.Advice", "weight"),
        ("Benefit.ladder.rows.2.no", "Benefit.ladder.rows.2.no", "entry"),
        ("Worry.confidence.low", "Worry.confidence.low", "confidence"),
        ("worry", "Worry", "other"),
    ],
)
def test_a_key_is_read_in_any_case(text, exact, kind):
    vaccine = bnsoc.load("vaccine")
    key = parse_key(vaccine, text)
    assert (str(key), key.kind, key.is_number) == (exact, kind, kind in ("entry", "weight", "confidence"))
    assert {key} == {parse_key(vaccine, exact)}


def test_names_may_hold_dots():
    cpt = {"table": {"0.5": [0.5, 0.5], "0": [0.9, 0.1]}}
    one = bnsoc.Network({"a": {"states": ["0", "0.5"]}, "a.b": {"states": ["1", "1.5"], "parents": ["a"], "cpt": cpt}})
    assert_allclose(table(with_key(one, "a.b.table.0.5.1.5", 0.3), "a.b"), [[0.9, 0.1], [0.7, 0.3]])
    assert_allclose(table(with_key(one, "a.b.table.0.1", 0.3), "a.b"), [[0.3, 0.7], [0.5, 0.5]])


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        ("plain", "table.low.no", ["0%", "1/1", 0], {"table": PLAIN | {"low": PLAIN["low"] | {"no": "mild"}}}),
        ("plain", "table.low.yes.bad", 0.55, {"table": PLAIN | {"low": PLAIN["low"] | {"yes": [0.55, 0.1, 0.35]}}}),
        ("plain", "table.low", PLAIN["high"], {"table": PLAIN | {"low": PLAIN["high"]}}),
        ("plain", "ladder", LADDER, {"ladder": LADDER}),
        ("ladder", "ladder.weights.B", "3", {"ladder": LADDER | {"weights": {"A": 2, "B": 3}}}),
        ("ladder", "ladder.rows.0", "mild", {"ladder": LADDER | {"rows": ["mild", *LADDER["rows"][1:]]}}),
        ("ladder", "table.medium.no", [0.4, 0.4, 0.2], FORMS["overridden ladder"]),
        ("ladder", "table", OVERRIDE, FORMS["overridden ladder"]),
        ("ladder", "order.A", LEVELS[::-1], {"ladder": LADDER | {"weights": {"A": -2, "B": -1}}}),
        ("overridden ladder", "table.medium.no", "null", {"ladder": LADDER}),
        ("noisy-MAX", "noisy_max.leak.none", 0.5, {"noisy_max": NOISY | {"leak": [0.1, 0.4, 0.5]}}),
        ("noisy-MAX", "noisy_max.causes.B", None, {"noisy_max": NOISY | {"causes": {"A": NOISY["causes"]["A"]}}}),
        ("noisy-MAX", "", {"table": PLAIN, "confidence": 9}, {"table": PLAIN}),
    ],
)  # fmt: skip
def test_setting_a_key_equals_editing_the_cpt(before, key, value, after):
    one = network(**FORMS[before], confidence=9)
    changed = with_key(one, f"Y.{key}".strip("."), value)
    assert_allclose(table(changed), table(network(**after)), atol=1e-15)
    assert (changed.tables["Y"].confidence == 9).all()
    assert_array_equal(table(one), table(network(**FORMS[before])))


def test_the_path_is_that_of_the_file():
    one = network(parents=["B", "A"], y=["none", "mild", "bad"], table=PLAIN)
    assert_allclose(table(with_key(one, "Y.table.low.no", [0.5, 0.3, 0.2]))[1, 2], [0.2, 0.3, 0.5])


def test_other_formats_nest_by_the_nodes_parents():
    bnsoc.save(bnsoc.load("vaccine"), "vaccine.bif")
    changed = with_key(bnsoc.load("vaccine.bif"), "Uptake.table.no.hard.yes", 0.25)
    assert_allclose(table(changed, "Uptake")[1], [[0.05, 0.95], [0.25, 0.75]])


def test_a_key_changes_one_copy_of_a_part():
    part = {"network": network(ladder=LADDER, confidence=9), "connect": {"A": "X"}}
    whole = bnsoc.Network({"X": {"states": LEVELS[::-1]}}, parts={"p": part, "q": part})
    assert parse_key(whole, "q.Y.ladder.weights.X") == parse_key(whole, "q.Y.ladder.weights.A")
    changed = with_key(whole, "q.Y.ladder.weights.A", 1)
    assert_allclose(table(changed, "q.Y")[::-1], table(network(ladder=LADDER | {"weights": {"A": 1, "B": -1}})))
    assert_array_equal(table(changed, "p.Y"), table(whole, "p.Y"))
    tables = draw_tables(changed, 0, range(5))
    assert_array_equal(tables["p.Y"][:, 0, 0], tables["q.Y"][:, 0, 0])


def test_two_entries_of_one_row_both_hold():
    one = with_keys(network(table=PLAIN), [("Y.table.low.no.bad", 0.5, None), ("Y.table.low.no.mild", 0.1, None)])
    assert_allclose(table(one)[2, 1], [0.5, 0.1, 0.4])


@pytest.mark.parametrize(
    ("form", "key", "value", "expected"),
    [
        ("plain", "confidence.high.no", 3, [9, 3, 9, 9, 9, 9]),
        ("overridden ladder", "ladder.confidence.1", 3, [9, 3, 9, 9]),
        ("noisy-MAX", "noisy_max.confidence.causes.A", 3, [9, 3, 3, 3, 9, 9]),
    ],
)
def test_one_confidence_may_be_set(form, key, value, expected):
    one = network(**FORMS[form], confidence=9)
    assert written_cpt(with_key(one, f"Y.{key}", value), "Y").confidence.tolist() == expected


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("monotone", [{}, {"A": "same"}])
def test_a_row_that_is_set_keeps_its_luck(form, monotone):
    one = network(**FORMS[form], confidence=20, monotone=monotone)
    before, value = drawn(one), table(one)[1, 0, 0]
    assert_array_equal(drawn(with_key(one, "Y.table.medium.yes.bad", value)), before)
    gain = drawn(with_key(one, "Y.table.medium.yes.bad", value + 0.02)) - before
    assert gain[:, 1, 0, 0].min() >= -1e-12
    assert gain[:, 1, 0, 0].mean() == pytest.approx(0.02, abs=0.005)
    if not monotone:
        assert (gain[:, [0, 2]] == 0).all()


NUMBERS = [
    ("plain", "Y.table.high.no.none", [0, 0.2, 1]),
    ("plain", "Y.confidence.low", [1, 50, 7]),
    ("ladder", "Y.ladder.weights.B", [0, 2, -0.5]),
    ("ladder", "Y.ladder.confidence.2", [1, 50, 7]),
    ("ladder", "Y.confidence.low.yes", [1, 50, 7]),
    ("ladder", "Y.table.low.no.bad", [0.1, 0.2, 0.9]),
    ("overridden ladder", "Y.ladder.rows.1.mild", [0.1, 0.2, 0.9]),
    ("noisy-MAX", "Y.noisy_max.causes.B.no.bad", [0, 0.2, 0.9]),
    ("noisy-MAX", "Y.noisy_max.confidence.leak", [1, 50, 7]),
]


@pytest.mark.parametrize(("form", "key", "values"), NUMBERS)
def test_many_values_at_once_equal_one_at_a_time(form, key, values):
    one = network(**FORMS[form], confidence=9, monotone={"A": "same"})
    singly = [with_key(one, key, value) for value in values]
    assert_allclose(set_tables(one, {key: values})["Y"], [table(each) for each in singly], atol=1e-15)
    expected = [drawn(each, 3)[number] for number, each in enumerate(singly)]
    assert_allclose(drawn(one, 3, swept={key: values}), expected, atol=1e-12)


@pytest.mark.parametrize("form", FORMS)
def test_a_row_that_holds_a_parameter_is_not_also_drawn(form):
    one, settings = network(**FORMS[form], confidence=9, monotone={"A": "same"}), {"Y.table.low.yes.bad": [0.01, 0.05]}
    tables, undrawn = drawn(one, 2, settings=settings), set_tables(one, settings)["Y"]
    assert_array_equal(tables[:, 2, 0], undrawn[:, 2, 0])
    assert (tables[:, 1, 0] != undrawn[:, 1, 0]).all()
    assert_array_equal(drawn(network(**FORMS[form]), 2, settings=settings), undrawn)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"Y.table.low.no.bad": [0.1], "Y.table.low.no.mild": [0.1]}, "in one row, which can hold one parameter"),
        ({"Y.table.low.no": [0.1]}, "not one number"),
        ({"Y.table.low.no.bad": [np.nan]}, "from 0 to 1, not nan"),
        ({"Y.confidence": [0]}, "above 0"),
        ({"Y.ladder.weights.A": [0], "Y.ladder.weights.B": [0]}, "must differ from 0"),
    ],
)
def test_bad_numbers_by_draw_are_refused(settings, message):
    assert message in refusal(drawn, network(ladder=LADDER), 1, settings=settings)


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("Uptak.table.yes.hard", "no", "'Uptak' is not a node; did you mean 'Uptake'?"),
        ("Uptake.tabel.yes", "no", "did you mean 'table'?"),
        ("Uptake.table.hard.yes", "no", "'hard' is not a state of Intends"),
        ("Uptake.table.yes.hard", [0.8, 0.3], "sums to 1.1"),
        ("Uptake.table.yes.hard", None, "is missing"),
        ("Uptake.table.yes.hard.yes", 1.2, "from 0 to 1, not 1.2"),
        ("Uptake.table.yes.hard.yes", "often", "not a number"),
        ("Uptake.table.yes.hard.yes.no", 1, "one too many"),
        ("Uptake.ladder.weights.Access", 1, "has no `ladder`"),
        ("Benefit.ladder.rows.3", "no", "Choose from: 0, 1, 2"),
        ("Benefit.confidence", -1, "above 0"),
        ("Benefit", 3, "expected `key: value`"),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(key, value, message):
    found = refusal(with_key, bnsoc.load("vaccine"), key, value, Place("study.yaml", 7))
    assert found.startswith(f"study.yaml:7: cannot set cpts.{key}: ")
    assert message in found


def test_a_key_means_the_same_after_a_fit_and_after_saving():
    one = network(parents=["B", "A"], y=["none", "mild", "bad"], table=PLAIN, confidence={"low": 3, "high": {"no": 7}})
    fitted = bnsoc.fit(one, pd.DataFrame({"A": ["high"], "B": ["yes"], "Y": ["bad"]}), confidence=5).network
    bnsoc.save(fitted, "fitted.yaml")
    for version in (fitted, bnsoc.load("fitted.yaml")):
        assert_allclose(table(with_key(version, "Y.table.low.no", [0.5, 0.3, 0.2]))[1, 2], [0.2, 0.3, 0.5])
        assert_allclose(table(version)[0, 0], (5 * table(one)[0, 0] + [0, 0, 1]) / 6)
        assert_allclose(version.tables["Y"].confidence, [[6, 5, 3], [7, 5, 3]])
