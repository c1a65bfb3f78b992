import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.bayes.fitting import fit_encoded, tallied
from tests.support import assert_same_network, joint, random_network, refusal, sample


def expected_counts(network, cases):
    """By the whole joint, a case at a time."""
    names, whole, total = list(network.nodes), joint(network), 0
    for case in cases.to_dict("records"):
        agreeing = whole
        for node, state in case.items():
            if isinstance(state, str):
                agreeing = agreeing * np.expand_dims(
                    np.array(network.nodes[node].states) == state,
                    [axis for axis, name in enumerate(names) if name != node],
                )
        total = total + agreeing / agreeing.sum()
    return {
        name: np.einsum(total, range(len(names)), [names.index(one) for one in (*node.parents, name)])
        for name, node in network.nodes.items()
    }


@pytest.mark.parametrize(("blanks", "hidden"), [(0, 0), (0.3, 0), (0.1, 1)])
@pytest.mark.parametrize("seed", range(3))
def test_the_fit_is_the_prior_plus_the_expected_counts(seed, blanks, hidden):
    network = random_network(seed, size=5)
    cases = sample(network, 80, seed, blanks).iloc[:, hidden:]
    fitted = bnsoc.fit(network, cases, confidence=6)
    assert (fitted.rounds > 0) == bool(blanks)
    for node, counts in expected_counts(fitted.network, cases).items():
        totals = 6 * network.tables[node].probabilities + counts
        assert_allclose(
            fitted.network.tables[node].probabilities, totals / totals.sum(axis=-1, keepdims=True), atol=1e-7
        )
        assert_allclose(fitted.cases[node], counts.sum(axis=-1), atol=1e-5)
        complete = cases.reindex(columns=[*network.nodes[node].parents, node]).dropna()
        assert (fitted.network.tables[node].confidence - 6).sum() == pytest.approx(len(complete))


def test_cases_that_contradict_a_zero_count(caplog):
    cases = pd.DataFrame(
        {"SeaState": ["high"] * 10 + [None], "Visibility": "low", "Environment": ["good"] * 10 + [None]}
    )
    fitted = bnsoc.fit(bnsoc.load("sea_state"), cases, confidence=10).network
    assert fitted.cpt("Environment").loc[("high", "low"), "good"] == pytest.approx(0.5, abs=1e-6)
    assert "make 10 cases impossible" in caplog.text


def test_fit_writes_new_files_with_each_rows_cases(cli, tmp_path):
    network = bnsoc.load("vaccine")
    cases = sample(network, 200, 0, blanks=0.1)
    cases.to_excel("cases.xlsx", index=False)
    assert "--confidence" in refusal(bnsoc.fit, network, cases)
    cli("fit", "vaccine", "cases.xlsx", "--out", "new", "--confidence", 5)
    assert_same_network(bnsoc.load("new/networks/vaccine.yaml"), bnsoc.fit(network, cases, 5).network, 1e-12)
    assert "# 200 cases" in (tmp_path / "new/cpts/vaccine/Age.yaml").read_text()
    assert "--force" in cli("fit", "vaccine", "cases.xlsx", "--out", "new", "--confidence", 5, status=1).stderr


def test_diff_finds_the_row_and_the_scenarios(cli, tmp_path):
    cli("copy", "gene_meme", ".")
    path = tmp_path / "cpts/gene_meme/AdReact.yaml"
    path.write_text(path.read_text().replace("[0.9, 0.1, 0.0]", "[0.6, 0.3, 0.1]"))
    found = json.loads(cli("diff", "gene_meme", "networks/gene_meme.yaml", "--format", "json").stdout)
    (row,) = found["rows"]
    assert (row["row"], row["change"], row["where"]) == (
        "SocEco=poor, Ad=high",
        pytest.approx(0.3),
        "cpts/gene_meme/AdReact.yaml:15",
    )
    before, after = (bnsoc.load(name).scenarios()["React"] for name in ("bundled/gene_meme", "networks/gene_meme.yaml"))
    assert found["scenarios"][0]["change"] == pytest.approx((after - before).max())
    assert {(one["SocEco"], one["Ad"]) for one in found["scenarios"]} == {("poor", "high")}


def test_a_change_of_order_alone_is_no_change():
    old = bnsoc.load("sea_state")
    table = old.tables["Environment"].probabilities[::-1].transpose(1, 0, 2)
    nodes = {**old.nodes, "SeaState": {"states": ["low", "medium", "high"]}, "Wind": {"states": ["a"]}}
    nodes["Environment"] = {
        "states": ["poor", "medium", "good"],
        "parents": ["Visibility", "SeaState"],
        "cpt": {"table": table},
    }
    remarks, rows, scenarios = bnsoc.diff(old, bnsoc.Network(nodes))
    assert (remarks, len(rows), len(scenarios)) == (["Wind was added"], 0, 0)


def test_diff_says_whether_the_best_policy_changes(cli):
    network = bnsoc.load("gene_meme")
    bnsoc.save(
        network.with_cpt("HAdvReact", {"table": network.tables["HAdvReact"].probabilities[::-1]}), "backfires.yaml"
    )
    assert (
        "changes from random to hub_and_spoke"
        in cli("diff", "gene_meme", "backfires.yaml", "--study", "gene_meme").stdout
    )
    assert "stays random" in cli("diff", "gene_meme", "gene_meme", "--study", "gene_meme").stdout


def hidden_middle():
    rows = {"a": [0.8, 0.2], "b": [0.3, 0.7]}
    nodes = {"Cause": {"states": ["a", "b"]}}
    for name, parent in (("Hidden", "Cause"), ("Sign", "Hidden"), ("Other", "Cause")):
        nodes[name] = {"states": ["a", "b"], "parents": [parent], "cpt": {"table": rows}}
    return bnsoc.Network(nodes)


def test_the_rows_that_a_hidden_node_leaves_as_doubtful_are_named(caplog):
    cases = pd.DataFrame({"Cause": ["a", "a", "b"], "Sign": ["a", "b", "b"], "Other": ["a", "b", None]})
    fitted = bnsoc.fit(hidden_middle(), cases, confidence=5)
    assert fitted.unraised() == ["every row of Hidden", "every row of Sign", "Other given Cause=b"]
    assert "could not raise the confidence" in caplog.text
    assert "every row of Sign; Other given Cause=b" in caplog.text


@pytest.mark.parametrize("blanks", [0, 0.3])
def test_a_weight_counts_as_that_many_rows(blanks):
    network = random_network(2, size=4)
    cases, counts = sample(network, 40, 0, blanks), np.random.default_rng(0).integers(0, 4, 40)
    weighted = bnsoc.fit(network, cases.assign(n=counts), confidence=3, weight="n")
    repeated = bnsoc.fit(network, cases.loc[cases.index.repeat(counts)], confidence=3)
    pd.testing.assert_frame_equal(weighted.rows(), repeated.rows())
    for node, table in repeated.network.tables.items():
        np.testing.assert_allclose(weighted.network.tables[node].probabilities, table.probabilities)


def test_held_tables_stay_and_the_rest_find_the_mode_given_them():
    network, signs = hidden_middle(), np.array([0, 1])
    tally = tallied({"Sign": signs}, np.array([60.0, 40.0]))
    fitted = fit_encoded(network, [tally], confidence=4, held=["Hidden", "Sign", "Other"]).network
    np.testing.assert_array_equal(fitted.tables["Sign"].probabilities, network.tables["Sign"].probabilities)
    assert np.isnan(fitted.tables["Sign"].confidence).all()
    share = np.linspace(0.001, 0.999, 9981)
    sign = 0.3 + 0.5 * (0.3 + 0.5 * share)
    merit = 60 * np.log(sign) + 40 * np.log(1 - sign) + 2 * np.log(share * (1 - share))
    assert fitted.tables["Cause"].probabilities[0] == pytest.approx(share[merit.argmax()], abs=2e-4)


def test_diff_names_the_cells_of_a_workbook_in_which_a_ladder_was_changed(cli, tmp_path):
    cli("convert", "vaccine", "back.xlsx")
    book = openpyxl.load_workbook(tmp_path / "back.xlsx")
    sheet = book["Benefit"]
    last, confidence = sheet.max_row, next(one.column for row in sheet for one in row if one.value == "Confidence")
    was = sheet.cell(last, confidence).value
    sheet.cell(last, confidence, 7)
    book.save(tmp_path / "back.xlsx")
    (row,) = json.loads(cli("diff", "vaccine", "back.xlsx", "--format", "json").stdout)["rows"]
    assert (row["confidence"], row["change"], row["old"]) == (f"{was} to 7", 0, row["new"])
    assert row["where"].endswith(f"back.xlsx[Benefit]:{last}")
    assert f"{was} to 7" in cli("diff", "vaccine", "back.xlsx").stdout


def test_fit_names_the_ladders_that_become_tables(caplog):
    network = bnsoc.load("vaccine")
    bnsoc.fit(network, sample(network, 5, 0)[["Age"]], 5)
    assert "ladder" not in caplog.text
    bnsoc.fit(network, sample(network, 5, 0), 5)
    assert any("Benefit" in line and "a table replaces the ladder" in line for line in caplog.messages)


def test_diff_says_once_what_holds_for_both_versions(cli, write):
    nodes = "nodes: {A: {states: [on, off], cpt: {table: [0, 1]}}, B: {states: [y, n], parents: [A], cpt: {table: %s}}}"
    old, new = (write(f"{one}.yaml", nodes % f"{{on: {one}, off: n}}") for one in "yn")
    assert cli("diff", old, new).stderr.count("probability 0") == 1
