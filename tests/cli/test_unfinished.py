"""Drawing and converting networks that are not finished, and writing back to a folder of CPTs."""

from pathlib import Path

import numpy as np
import openpyxl
import pytest

import bnsoc
from bnsoc.bayes.setting import with_keys
from bnsoc.bayes.written import written_cpt
from tests.support import assert_same_network, files_here, texts_here

SKETCH = """
    cpts: ../cpts/lawn
    nodes:
      Rain: {states: [yes, no], cpt: {table: [20%, 80%]}}  # from the almanac
      Grass: {states: [wet, dry], parents: [Rain]}
    """


def fill(book, sheet, row, numbers):
    """The row whose first cells are these states."""
    workbook = openpyxl.load_workbook(book)
    line = next(line for line in workbook[sheet].iter_rows() if [cell.value for cell in line[: len(row)]] == row)
    for cell, number in zip(line[len(row) :], numbers, strict=False):
        cell.value = number
    workbook.save(book)


def test_an_unfinished_network_is_drawn_without_made_up_numbers(cli, write):
    cli("draw", write("networks/lawn.yaml", SKETCH), "--out", "lawn.svg")
    picture = Path("lawn.svg").read_text()
    assert "Grass (unfilled)" in picture and ">20.0%<" in picture
    assert picture.count(">?<") == 2 and "50.0%" not in picture


def test_a_blank_workbook_goes_out_and_comes_back_in_steps(cli, write):
    path = write("networks/lawn.yaml", SKETCH)
    text = path.read_text()
    assert "2 rows" in cli("convert", path, "lawn.xlsx").stderr
    assert "can hold unfilled rows" in cli("convert", path, "lawn.xdsl", status=1).stderr
    fill("lawn.xlsx", "Grass", ["yes"], [0.9, 0.1])
    assert "already exists" in cli("convert", "lawn.xlsx", "cpts/lawn", status=1).stderr
    assert "1 row." in cli("convert", "lawn.xlsx", "cpts/lawn", "--force").stderr
    fill("lawn.xlsx", "Grass", ["no"], [0.3, 0.9])
    assert "sums to 1.2" in cli("convert", "lawn.xlsx", ".", "--force", status=1).stderr
    fill("lawn.xlsx", "Grass", ["no"], [0.3, 0.7])
    cli("convert", "lawn.xlsx", ".", "--force")
    np.testing.assert_allclose(bnsoc.load(path).cpt("Grass"), [[0.9, 0.1], [0.3, 0.7]])
    assert path.read_text() == text


@pytest.mark.parametrize("out", [".", "cpts/cough", "networks/cough.yaml"])
def test_writing_back_changes_only_the_rows_that_changed(cli, cough, out):
    before = texts_here("*.y*ml")
    cli("convert", "networks/cough.yaml", "cough.xlsx")
    assert "already say" in cli("convert", "cough.xlsx", out, "--force").stderr
    fill("cough.xlsx", "Lungs", ["yes", "good"], [0.35, 0.65])
    fill("cough.xlsx", "Doctor", ["mild", "no"], [0.5, 0.5])
    cli("convert", "cough.xlsx", out, "--force")
    assert_same_network(bnsoc.load("networks/cough.yaml"), bnsoc.load("cough.xlsx"), 1e-12)
    after, lungs, doctor = texts_here("*.y*ml"), "cpts/cough/lungs.yml", "cpts/cough/Doctor.yaml"
    assert after.pop(doctor).startswith(before.pop(doctor))
    assert after == before | {lungs: before[lungs].replace("[0.7, 0.3]", "[0.65, 0.35]")}


def test_a_new_folder_gets_a_file_for_each_cpt(cli):
    cli("convert", "gene_meme", "one.xdsl")
    cli("convert", "one.xdsl", "mine")
    assert Path("mine/cpts/gene_meme/Act.yaml").is_file()
    assert_same_network(bnsoc.load("mine/networks/gene_meme.yaml"), bnsoc.load("gene_meme"), 1e-12)


def test_a_root_without_a_cpt_goes_out_blank_and_is_no_opinion_in_a_pool(cli, write):
    path = write("lawn.yaml", "nodes:\n  Rain: {states: [yes, no]}\n  Wind: {states: [yes, no]}\n")
    for book in ("ann.xlsx", "bo.xlsx"):
        cli("convert", path, book)
    workbook = openpyxl.load_workbook("ann.xlsx")
    row = workbook["Rain"][workbook["Rain"].max_row]
    assert [cell.value for cell in row[:2]] == [None, None]
    row[0].value, row[1].value, row[3].value = 0.2, 0.8, 30
    workbook.save("ann.xlsx")
    assert "differ on 0 rows" in cli("pool", "bo.xlsx", "ann.xlsx", "--out", "p").stdout
    rain = bnsoc.load("p/networks/lawn.yaml").tables["Rain"]
    assert (rain.probabilities.tolist(), rain.confidence) == ([0.2, 0.8], 30)
    assert [file.name for file in Path("p/cpts/lawn").iterdir()] == ["Rain.yaml"]


def test_an_unfilled_root_comes_back_from_a_workbook_unfilled(cli):
    bnsoc.edit().add_node("Rain", ["yes", "no"]).save()
    cli("convert", "networks/untitled.yaml", "blank.xlsx")
    assert bnsoc.edit("blank.xlsx").unfilled == ["Rain"]


def test_workbooks_that_are_each_partly_filled_add_up(cli, write):
    path = write("networks/lawn.yaml", SKETCH.replace(", cpt: {table: [20%, 80%]}", ""))
    for book, row, numbers in (("ann.xlsx", "yes", [0.9, 0.1, None, 20]), ("bo.xlsx", "no", [0.3, 0.7])):
        cli("convert", path, book)
        fill(book, "Grass", [row], numbers)
    cli("convert", "ann.xlsx", "cpts/lawn", "--force")
    bnsoc.edit(path).set_row("Rain", None, [0.2, 0.8]).save()
    said = cli("convert", "bo.xlsx", "cpts/lawn", "--force").stderr
    assert "Still to fill" not in said and "Dropped" not in said
    network = bnsoc.load(path)
    assert network.tables["Grass"].probabilities.tolist() == [[0.9, 0.1], [0.3, 0.7]]
    assert (network.tables["Grass"].confidence[0], network.tables["Rain"].probabilities[0]) == (20, 0.2)


def bare(network):
    """Only what every format can hold."""
    return bnsoc.Network(
        {
            name: {"states": node.states, "parents": node.parents, "cpt": {"table": node.table.probabilities}}
            for name, node in network.nodes.items()
        }
    )


def test_a_format_that_says_less_deletes_nothing(cli):
    cli("copy", "vaccine", ".")
    before, original = texts_here("*.y*ml"), bnsoc.load("networks/vaccine.yaml")
    bnsoc.save(bare(original), "plain.xdsl")
    assert "already say" in cli("convert", "plain.xdsl", "cpts/vaccine", "--force").stderr
    assert texts_here("*.y*ml") == before
    turned = bnsoc.edit(original).reorder_states("Trust", ["low", "high"]).reorder_parents("Worry", ["Rumour", "Trust"])
    bnsoc.save(bare(turned.network()), "turned.xdsl")
    assert "Dropped" not in cli("convert", "turned.xdsl", "cpts/vaccine", "--force").stderr
    after = bnsoc.load("networks/vaccine.yaml")
    np.testing.assert_array_equal(after.tables["Worry"].confidence, original.tables["Worry"].confidence[::-1].T)
    assert "ladder:" in texts_here("*.y*ml")["cpts/vaccine/Benefit.yaml"]


def test_what_cannot_be_kept_is_named(cli, cough):
    smaller = bnsoc.edit("networks/cough.yaml").remove_node("Doctor").set_form("Cough", "table")
    bnsoc.save(bare(smaller.remove_state("Cough", "mild").remove_state("Air", "good").network()), "less.xdsl")
    said = " ".join(cli("convert", "less.xdsl", "cpts/cough", "--force").stderr.split())
    assert "The node Doctor was dropped" in said and "Air: the state good; its bands" in said
    assert "Cough: the state mild; its scores; its `noisy_max`" in said and "Lungs: `monotone` in Smoker" in said
    lungs = bnsoc.load("networks/cough.yaml").tables["Lungs"]
    np.testing.assert_array_equal(lungs.confidence, [[50, np.nan], [50, 10]])


@pytest.mark.parametrize(
    "words", [("convert", "{0}/a.xlsx", "{0}"), ("pool", "{0}/a.xlsx", "{0}/b.xlsx", "--out", ".")]
)
def test_no_file_in_a_new_folder_of_cpts_is_removed_even_by_force(cli, write, words):
    write("cpts/sea_state/notes.txt", "mine")
    for name in "ab":
        bnsoc.save(bnsoc.load("sea_state"), f"cpts/sea_state/{name}.xlsx")
    before = files_here()
    refused = cli(*(word.format("cpts/sea_state") for word in words), "--force", status=1)
    assert "holds a.xlsx, b.xlsx, notes.txt" in refused.stderr and files_here() == before


def test_converting_over_a_network_file_takes_no_cpts_from_another(cli, write):
    cli("convert", "sea_state", ".")
    before = files_here()
    assert "has none of these nodes" in cli("convert", "gene_meme", "cpts/sea_state", "--force", status=1).stderr
    write("networks/second.yaml", Path("networks/sea_state.yaml").read_text())
    cli("convert", "gene_meme", "networks/second.yaml", "--force")
    assert before.items() <= files_here().items()
    assert_same_network(bnsoc.load("networks/second.yaml"), bnsoc.load("gene_meme"))
    cli("convert", "gene_meme", "networks/sea_state.yaml", "--force")
    assert {path for path, data in before.items() if path.read_bytes() != data} == {Path("networks/sea_state.yaml")}


def test_a_known_ending_names_a_file_even_in_cpts(cli):
    cli("convert", "sea_state", "cpts/sea.xlsx")
    assert list(files_here()) == [Path("cpts/sea.xlsx")]


def test_a_root_without_a_cpt_has_none_in_a_single_file():
    bnsoc.save(bnsoc.Network({"Rain": {"states": ["yes", "no"]}}), "rain.yaml")
    assert "cpt" not in Path("rain.yaml").read_text()


def test_outputs_that_a_network_file_states_are_taken_even_if_they_are_the_default(cli, write):
    nodes = "nodes: {A: {states: [yes, no]}, B: {states: [yes, no], parents: [A], cpt: {table: {yes: yes, no: no}}}}\n"
    cli("convert", write("old.yaml", nodes + "outputs: [A, B]"), "cpts/pair")
    cli("convert", write("new.yaml", nodes + "outputs: [B]"), "cpts/pair", "--force")
    assert bnsoc.load("networks/pair.yaml").outputs == ("B",)


@pytest.mark.parametrize(
    ("node", "changes"),
    [
        ("Doctor", {"Doctor.table.mild.no": [0.3, 0.7], "Doctor.monotone": {"Cough": "same"}}),
        ("Cough", {"Cough.noisy_max.confidence.leak": 50}),
        ("Cough", {"Cough.noisy_max.confidence.leak": 50, "Cough.table": {"weak": {"no": "bad"}}}),
    ],
)
def test_a_form_that_both_versions_have_is_kept_with_its_changes(cli, cough, node, changes):
    new = with_keys(bnsoc.load(cough), [(key, value, None) for key, value in changes.items()])
    bnsoc.save(new, "new.yaml")
    cli("convert", "new.yaml", cough, "--force")
    found, expected = (written_cpt(bnsoc.load(name), node) for name in (cough, "new.yaml"))
    assert found.form and (found.names, found.monotone) == (expected.names, expected.monotone)
    np.testing.assert_allclose(found.rows, expected.rows)
    np.testing.assert_allclose(*(one.confidence[: one.first_plain] for one in (found, expected)))


def test_writing_back_says_which_rows_were_rescaled(cli, cough):
    cli("convert", "networks/cough.yaml", "cough.xlsx")
    fill("cough.xlsx", "Lungs", ["yes", "good"], [0.357, 0.65])
    (said,) = (line for line in cli("convert", "cough.xlsx", ".", "--force").stderr.splitlines() if "rescaled" in line)
    assert "cough.xlsx[Lungs]:" in said and "1.007" in said
