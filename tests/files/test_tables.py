import io

import numpy as np
import openpyxl
import pandas as pd
import pytest

import bnsoc
from bnsoc.files.csv_writer import write_csv
from bnsoc.files.ties import read_ties
from bnsoc.files.ties.matrix import read_grid, read_matrix
from bnsoc.graphs import File
from tests.support import refusal

EDGES = "source,target,weight\n007,EU,0.5\nEU,José,2\nJosé,7,1.25\n"
TIES = {("007", "EU"): 0.5, ("EU", "José"): 2, ("José", "7"): 1.25}


def ties(path, directed=True):
    graph = read_ties(path, File(path=path, directed=directed)).influence().to_networkx()
    return {(source, target): weight for source, target, weight in graph.edges(data="weight")}


@pytest.mark.parametrize(
    "text",
    [
        EDGES,
        "\ufeff" + EDGES.replace("\n", "\r\n"),
        EDGES.replace("\n", "\r"),
        EDGES.replace(",", ";").replace(".", ","),
        EDGES.replace(",", "\t"),
        EDGES.replace(",", " "),
        EDGES.replace(",", ", "),
        EDGES.replace(",", "   "),
        EDGES.replace("2\n", "2,\n"),
        "sep=;\n" + EDGES.replace(",", ";"),
        "Who talks to whom, wave 2\n\n" + EDGES.replace("source,target,weight", " SOURCE,Target ,Weight"),
        EDGES.replace("\n", ",\n").replace("2,\n", "2,\n\n   \n,,,\n"),
        EDGES.replace("José", "Jose\u0301", 1).rstrip(),
        "".join(f'"{c}","{b}","{a}"\n' for a, b, c in (line.split(",") for line in EDGES.split())),
    ],
)
def test_an_edge_list_as_people_save_it(write, text):
    assert ties(write("ties.csv", text.encode())) == TIES


def test_a_table_on_a_later_sheet_under_a_title(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes", "on", "the", "survey"])
    sheet = book.create_sheet("Ties")
    for row in (
        [None, "Wave 2"],
        [],
        [None, "From", "To", "Weight"],
        [None, "007", "EU", 0.5],
        [],
        [None, "EU", "José", 2],
        [None, "José", 7.0, "1,25"],
    ):
        sheet.append(row)
    book.save("ties.xlsx")
    assert ties(tmp_path / "ties.xlsx") == TIES


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\n\n" + EDGES + "\n007,EU,1\n", "ties.csv:8: the tie from 007 to EU is given twice (first on row 4)"),
        (
            EDGES + "EU,007,1\n",
            "ties.csv:5: the tie from EU to 007 is given twice (first on row 2); keep one, or say `directed: true`",
        ),
        (EDGES.replace(",2", ",-2"), "ties.csv:3: weight must be a number of 0 or more, not -2"),
        (EDGES.replace(",2", ",n/a"), "ties.csv:3: weight: 'n/a' is not a number"),
        (EDGES.replace(",2", ","), "ties.csv:3: weight is empty"),
        (EDGES.replace(",2", ',"1,200"'), "ties.csv:3: weight: '1,200' could be 1200 or 1.200"),
        (
            EDGES.replace(",", ";").replace("0.5", "0,5").replace("1.25", "1.250"),
            "ties.csv:4: weight: '1.250' stands among decimal commas",
        ),
        (EDGES.replace("0.5", "0,5"), "ties.csv:2: this row has 4 cells and the table has 3"),
        (EDGES.replace(",2", ',"2'), "ties.csv:3: a quote opens in this row and never closes"),
        ('source,target,note\na,b,"x\nb,c,y\nc,d,"z\n', "ties.csv:2: a quote opens"),
        ("source,target\n1,2.0\n2,3.5\n", "the ids 2 and 2.0 both occur"),
        (EDGES + "Total,,3.75\n", "ties.csv:5: this row looks like totals"),
        (EDGES.replace("weight", "wieght"), "nearly matches `weight`"),
        (EDGES.partition("\n")[2], "there is no header"),
    ],
)
def test_a_fault_in_an_edge_list_has_its_row(write, text, message):
    assert message in refusal(ties, write("ties.csv", text.encode()), directed=False)


def test_another_encoding_is_named(write):
    assert "ties.csv:3: this is not UTF-8" in refusal(ties, write("ties.csv", EDGES.encode("cp1252")))


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("1,0.5\n0,2\n", None),
        ("Who follows whom\n\n1;0,5\n0;2\n", None),
        ("# who follows whom\n1 0.5\n0 2\n", None),
        ('"Ann" "Bo"\n"Ann" 1 0.5\n"Bo" 0 2\n', ["Ann", "Bo"]),
        ("Wave 2\nid,1,2\n1,1,0.5\n2,0,2\n", ["1", "2"]),
        ("Wave 2\n,Ann,Bo\nAnn,1,0.5\nBo,0,2\n", ["Ann", "Bo"]),
        (",Ann,Bo\nAnn,1,0.5\nBo,0,2\n", ["Ann", "Bo"]),
        ("Ann,Bo\n1,0.5\n0,2\n", ["Ann", "Bo"]),
    ],
)
def test_a_matrix_with_or_without_names(write, text, ids):
    matrix, found = read_matrix(write("gamma.csv", text))
    assert (matrix.tolist(), None if found is None else list(found)) == ([[1, 0.5], [0, 2]], ids)


def test_cases_keep_states_that_pandas_takes_for_missing(write, cli):
    write("net.yaml", "nodes: {A: {states: [None, NA, '007']}}")
    printed = cli(
        "query", "net.yaml", "--cases", write("cases.csv", "id;a\n1;none\n2;NA\n3;007\n4;\n"), "--format", "csv"
    ).stdout
    assert np.allclose(pd.read_csv(io.StringIO(printed)).iloc[:, 2:], [*np.eye(3), [1 / 3] * 3])
    assert (
        "bad.csv:3: '7' is not a state of A"
        in cli("query", "net.yaml", "--cases", write("bad.csv", "A\nNA\n7\n"), status=1).stderr
    )


def test_text_written_to_csv_is_no_formula_and_reads_back(write):
    texts = ["=1+1", "@x", "-a", "+b", "-1.5", 'say "a,b"']
    file = io.BytesIO()
    write_csv([pd.DataFrame({"=name": texts, "x": 0.1 + 0.2})], file)
    assert pd.read_csv(io.BytesIO(file.getvalue()))["'=name"].tolist() == [
        "'=1+1",
        "'@x",
        "'-a",
        "'+b",
        "-1.5",
        'say "a,b"',
    ]
    back = bnsoc.read_table(write("out.csv", file.getvalue()))
    assert (back["=name"].tolist(), float(back["x"].iloc[0])) == (texts, 0.1 + 0.2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,c\n1,0.5\n0,2\n", "gamma.csv:1: the 2 rows need as many distinct names"),
        (",a,b,Total\na,1,1,2\nb,0,2,2\nTotal,1,3,4\n", "gamma.csv:4: this row looks like totals"),
        (",a,b\na,,2\nb,4,\n", "gamma.csv:2: the matrix has 2 rows, so each needs 2 numbers"),
        (",b,a\na,1,2\nb,4,1\n", "in one order"),
        ("x,0.5\n0,2\n", "gamma.csv:1: a weight: 'x' is not a number"),
    ],
)
def test_a_fault_in_a_matrix_has_its_row(write, text, message):
    assert message in refusal(read_matrix, write("gamma.csv", text))


def test_merged_cells_and_formulas_without_a_value_are_no_blanks():
    book = openpyxl.Workbook()
    for row in (["Ad", "Loc"], ["high", "low"], [None, "=B2"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.save("cases.xlsx")
    cases = bnsoc.read_table("cases.xlsx")
    assert cases["Ad"].tolist() == ["high", "high"]
    assert "cases.xlsx[Sheet]:3: '<a formula with no saved value" in refusal(bnsoc.load("gene_meme").predict, cases)


@pytest.mark.parametrize("blank", ["\u2028", "\u00a0\n"])
def test_a_grid_of_nothing_but_unicode_space_is_refused(write, blank):
    with pytest.raises(bnsoc.BnsocError, match=r"gamma\.csv: the file holds no table"):
        read_grid(write("gamma.csv", blank))
