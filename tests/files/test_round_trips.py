import dataclasses
import re

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.bayes.written import as_document, estimates, remarks, written_cpt
from bnsoc.files.disk import write_files
from bnsoc.files.formats.identifiers import Export
from bnsoc.files.formats.yaml_writer import project_files
from tests.support import assert_same_network, random_network, refusal

NAMES = [
    "a b",
    "a_b",
    "A_B",
    "=SUM(1)",
    "yes",
    "Größe",
    "名前",
    "x/y:z",
    "007",
    "<i>&'\"",
    "Network",
    "variable",
    "a.b",
    "P(x)",
    "n" * 40,
]
STATES = [
    "yes",
    "YES",
    "null",
    "1.10",
    "007",
    "<5",
    ">=7.5",
    "a, b",
    "=1+1",
    "é",
    "#",
    "Sum",
    "- x",
    "a;b}",
    "given x",
    "table",
    "<<",
    "~",
]


def awkward(seed):
    network, rng, nodes = (
        random_network(seed, size=8, zeros=0.2, names=NAMES, states=STATES),
        np.random.default_rng(seed),
        {},
    )
    for name, node in network.nodes.items():
        confidence = rng.choice([np.nan, 5, 12.5], node.cpt.confidence.shape)
        table = dataclasses.replace(
            node.cpt,
            confidence=np.asarray(confidence),
            source='=a "probability"; 50%',
            monotone=dict.fromkeys(node.parents[:1], "opposite"),
        )
        scores = rng.integers(9, size=len(node.states)).tolist()
        nodes[name] = node.replace(cpt=table, label=f"@ {name} & co", description="two\nlines: #1", scores=scores)
    return bnsoc.Network(
        nodes, name="a variable net", description="=about: it", inputs=list(nodes)[3:0:-1], outputs=list(nodes)[:1]
    )


@pytest.mark.parametrize("ending", ["yaml", "xlsx", "xdsl", "bif"])
@pytest.mark.parametrize("seed", range(6))
def test_everything_survives_every_writer(seed, ending):
    network = awkward(seed)
    bnsoc.save(network, f"net.{ending}")
    back = bnsoc.load(f"net.{ending}")
    assert_same_network(back, network, 1e-15 if ending == "xlsx" else 0)  # a spreadsheet holds 16 digits
    for key in ("name", "description", "inputs", "outputs"):
        assert getattr(back, key) == getattr(network, key)
    for name, node in network.nodes.items():
        found = back.nodes[name]
        assert (found.label, found.description, found.scores) == (node.label, node.description, node.scores)
        assert (found.cpt.source, found.cpt.monotone) == (node.cpt.source, node.cpt.monotone)
        assert_allclose(found.cpt.confidence, node.cpt.confidence)


@pytest.mark.parametrize("ending", ["xdsl", "bif"])
@pytest.mark.parametrize("seed", range(3))
def test_pgmpy_reads_what_is_written(seed, ending, caplog):
    from pgmpy.readwrite import BIFReader, XDSLReader

    network = awkward(seed)
    bnsoc.save(network, f"net.{ending}")
    assert "cannot hold some names" in caplog.text
    theirs = bnsoc.Network.from_pgmpy((BIFReader if ending == "bif" else XDSLReader)(f"net.{ending}").get_model())
    ids = (Export(network, reserved="^(variable|probability)$") if ending == "bif" else Export(network)).nodes
    for name, node in network.nodes.items():
        assert theirs.nodes[ids[name]].parents == tuple(ids[parent] for parent in node.parents)
        assert_allclose(theirs.tables[ids[name]].probabilities, node.cpt.probabilities, atol=1e-15)


def test_a_state_renamed_in_genie_keeps_its_new_name(tmp_path, caplog):
    bnsoc.save(bnsoc.Network({"Age": {"states": ["<5", "5+"], "scores": [0, 1]}}), "net.xdsl")
    path = tmp_path / "net.xdsl"
    path.write_text(path.read_text().replace('<state id="x5"', '<state id="infant"'))
    node = bnsoc.load(path).nodes["Age"]
    assert (node.states, node.scores) == (("infant", "5+"), None)
    assert "states of Age have changed" in caplog.text


def test_in_a_workbook_only_the_sums_are_formulas():
    bnsoc.save(awkward(0), "net.xlsx")
    formulas = [
        cell for sheet in openpyxl.load_workbook("net.xlsx") for row in sheet for cell in row if cell.data_type == "f"
    ]
    assert len(formulas) == sum(table.confidence.size for table in awkward(0).tables.values())
    assert all(cell.value.startswith("=SUM(") and cell.value.endswith(f"{cell.row})") for cell in formulas)


@pytest.fixture
def sheet():
    bnsoc.save(bnsoc.load("sea_state"), "sea.xlsx")
    return openpyxl.load_workbook("sea.xlsx")["Environment"]


def test_a_workbook_as_people_edit_it(sheet):
    assert [cell.value for cell in sheet[7]][:5] == ["high", "high", 0.33, 0.34, 0.33]
    sheet["A6"], sheet["B8"], sheet["C8"], sheet["D8"] = "GIVEN seastate ", " Medium", "75%", "0,25"
    sheet.insert_rows(9)
    sheet.insert_rows(1, 2)
    sheet.insert_cols(1)
    sheet["B1"] = "Conditions at sea"
    sheet.parent.create_sheet("Notes", 0)["A1"] = "to do"
    sheet.parent.save("sea.xlsx")
    assert_same_network(bnsoc.load("sea.xlsx"), bnsoc.load("sea_state"))


@pytest.mark.parametrize(
    ("cell", "value", "message"),
    [
        ("C8", 0.9, "sea.xlsx[Environment]:8: Environment given SeaState=high, Visibility=medium sums to 1.15"),
        (
            "C8",
            None,
            "sea.xlsx[Environment]:8: Environment given SeaState=high, Visibility=medium: a number is missing",
        ),
        ("C8", "#DIV/0!", "'#DIV/0!' is not a number"),
        ("B8", "high", "sea.xlsx[Environment]:8: Environment: this row repeats row 7"),
        ("G6", "Confidense", "nearly matches Confidence"),
    ],
)
def test_a_fault_in_a_workbook_has_its_sheet_and_row(sheet, cell, value, message):
    sheet[cell] = value
    sheet.parent.save("sea.xlsx")
    assert message in refusal(bnsoc.load, "sea.xlsx")


COMPACT = """
nodes:
  Heat: {states: [low, "very high", mid], cpt: {table: [0.5, 0.2, 0.3]}}
  Dust: {states: [yes, no], cpt: {table: [0.4, 0.6]}}
  Wear:
    states: [little, much]
    parents: [Heat, Dust]
    cpt:
      source: "a guess: 50% sure"
      order: {Heat: [low, mid, "very high"]}
      monotone: {Heat: same}
      ladder: {weights: {Heat: 2, Dust: -1}, rows: [[0.9, 0.1], [0.2, 0.8]], confidence: [10, 30]}
  Fault:
    states: [present, absent]
    parents: [Wear, Dust]
    cpt:
      noisy_max: {leak: [0.05, 0.95], causes: {Wear: {much: [0.6, 0.4]}, Dust: {yes: [0.2, 0.8]}}}
      confidence: 20
  Noise:
    states: [quiet, loud]
    parents: [Wear]
    cpt: {monotone: {Wear: same}, table: {little: [0.8, 0.2], much: [0.1, 0.9]}}
parts:
  left: {network: gauge.yaml, connect: {Input: Dust}}
  right: {network: gauge.yaml, connect: {Input: Dust}}
"""
GAUGE = """
nodes:
  Input: {states: [yes, no]}
  Reads: {states: [up, down], parents: [Input], cpt: {confidence: 5, table: {yes: [0.7, 0.3], no: [0.1, 0.9]}}}
"""


@pytest.fixture
def compact(write):
    write("gauge.yaml", GAUGE)
    return bnsoc.load(write("compact.yaml", COMPACT))


@pytest.mark.parametrize("ending", ["yaml", "xlsx", "xdsl", "bif"])
def test_ladders_noisy_max_and_parts_come_back_as_written(compact, ending, caplog):
    bnsoc.save(compact, f"net.{ending}")
    back = bnsoc.load(f"net.{ending}")
    assert "have changed" not in caplog.text
    assert_same_network(back, compact, 1e-15)
    assert estimates(back)["left.Reads"] == ["left.Reads", "right.Reads"]
    for node in ("Wear", "Fault"):
        assert as_document(written_cpt(back, node)) == as_document(written_cpt(compact, node))


def test_a_ladder_edited_in_the_workbook_takes_the_edit(compact, caplog, cli):
    bnsoc.save(compact, "net.xlsx")
    book = openpyxl.load_workbook("net.xlsx")
    row = book["Wear"][book["Wear"].max_row]
    row[2].value, row[3].value = 0.25, 0.75
    book.save("net.xlsx")
    read, before = bnsoc.load("net.xlsx"), compact.cpt("Wear").to_numpy()
    assert_allclose(read.cpt("Wear"), [*before[:-1], [0.25, 0.75]])
    assert not list(remarks(read)) and "have changed" not in caplog.text
    cli("convert", "compact.yaml", "cpts/whole")
    cli("convert", "net.xlsx", "cpts/whole", "--force")
    found, imported = (written_cpt(one, "Wear") for one in (read, bnsoc.load("networks/whole.yaml")))
    assert found.names == imported.names == ["ladder row 1", "ladder row 2", "Heat=mid, Dust=no"]
    assert_allclose(found.confidence, imported.confidence)
    book["Wear"].cell(book["Wear"].max_row - 1, 6).value = 77
    book.save("net.xlsx")
    cli("convert", "net.xlsx", "cpts/whole", "--force")
    for name in ("net.xlsx", "networks/whole.yaml"):
        assert written_cpt(bnsoc.load(name), "Wear").confidence.tolist() == [10, 30, 77, found.confidence[-1]]
    for row in range(6):
        book["Wear"].cell(book["Wear"].max_row - row, 6).value = 99
    book.save("net.xlsx")
    assert written_cpt(bnsoc.load("net.xlsx"), "Wear").form is None
    assert "The tables of Wear have changed" in caplog.text


def test_every_written_cpt_file_states_its_orders(compact, tmp_path):
    write_files(project_files(compact, tmp_path / "out", {}))
    path = tmp_path / "out/networks/compact.yaml"
    assert not list(remarks(bnsoc.load(path)))
    reordered = re.sub(
        r"(states|parents): \[(.*)\]", lambda m: f"{m[1]}: [{', '.join(m[2].split(', ')[::-1])}]", path.read_text()
    )
    path.write_text(reordered)
    after = bnsoc.load(path)
    assert after.nodes["Wear"].states == ("much", "little")
    assert not after.monotonicity_breaches()
    for node, posterior in compact.query(evidence={"Noise": "loud"}).items():
        assert after.query(node, {"Noise": "loud"})[node].to_dict() == pytest.approx(posterior.to_dict())


def test_a_ladder_that_no_case_informs_stays_a_ladder(compact):
    fitted = bnsoc.fit(compact, pd.DataFrame({"Dust": ["yes", "no"]}), confidence=4).network
    assert as_document(written_cpt(fitted, "Wear")) == as_document(written_cpt(compact, "Wear"))
