import io

import numpy as np
import pandas as pd
import pytest

import bnsoc
from tests.support import ROOT, refusal, yes_no

INPUTS = ["HAdv", "Ad", "Loc", "Ob", "SocEco"]


def test_the_published_scores_but_for_one_misprint(cli):
    table = pd.read_csv(io.StringIO(cli("scenarios", "gene_meme", "--format", "csv").stdout))
    assert len(table) == 243
    both = pd.read_csv(ROOT / "tests/data/published_scores.csv").merge(table, on=INPUTS, suffixes=("", "_found"))
    printed, found = both[["React", "Act"]].to_numpy(), both[["React_found", "Act_found"]].to_numpy()
    agree = np.abs(printed - found) <= 0.00005 + 1e-12
    assert (agree.size, agree.sum()) == (36, 35)
    assert (printed[~agree].item(), round(found[~agree].item(), 4)) == (1.8107, 1.8102)


def test_the_published_ranks_up_to_ties():
    network, published = bnsoc.load("gene_meme"), pd.read_csv(ROOT / "tests/data/published_ranks.csv")
    assert len(published) == 20
    for (end, by), rows in published.groupby(["end", "by"]):
        both = rows.merge(network.scenarios(by=by, **{end: 243}), on=INPUTS, suffixes=("", "_found"))
        assert both["rank"].between(both["rank_found"], both["rank_found"] + both["tied"] - 1).all()


def test_ties_share_a_rank_and_keep_the_table_order():
    best = bnsoc.load("gene_meme").scenarios(best=4, by="react")
    assert best[["rank", "Ob", "tied"]].to_numpy().tolist() == [
        [1, "high", 3],
        [1, "medium", 3],
        [1, "low", 3],
        [4, "high", 6],
    ]


def test_both_engines_give_one_table():
    network = bnsoc.load("gene_meme")
    options = {"evidence": {"Loc": "low", "Ob": "high"}, "probabilities": True}
    pd.testing.assert_frame_equal(network.scenarios(**options), network.scenarios(**options, engine="pgmpy"), atol=1e-9)


def test_editing_a_cpt_file_changes_the_answer(cli, tmp_path):
    cli("copy", "networks/gene_meme", ".")
    path = tmp_path / "cpts/gene_meme/AdReact.yaml"
    path.write_text(path.read_text().replace("[0.9, 0.1, 0.0]", "[0.1, 0.1, 0.8]"))
    before, after = (bnsoc.load(name).scenarios() for name in ("bundled/gene_meme", "networks/gene_meme.yaml"))
    assert ((before["Act"] != after["Act"]) == ((before["Ad"] == "high") & (before["SocEco"] == "poor"))).all()


def test_sea_state_is_the_papers_table_1():
    table = bnsoc.load("sea_state").scenarios()
    assert table["Environment=poor"].tolist() == pytest.approx([0.33, 0.75, 1, 0.2, 0.5, 0.75, 0, 0.25, 0.6])


def test_impossible_scenarios_are_left_empty(caplog):
    table = bnsoc.load("sea_state").scenarios({"Environment": "good"}, vary=["SeaState"], outputs="Visibility")
    assert table.iloc[0].tolist() == ["high", "good", 1, 0, 0]
    table = bnsoc.load("sea_state").scenarios({"Environment": "good"})
    assert table["Environment=good"].isna().sum() == 2
    assert "2 of 9 scenarios are impossible" in caplog.text


def test_too_many_scenarios_are_refused():
    network = bnsoc.Network({f"N{number}": {"states": ["a", "b"]} for number in range(70)})
    assert "--vary" in refusal(network.scenarios)


@pytest.mark.parametrize("engine", ["compiled", "pgmpy"])
def test_an_input_that_is_off_by_default_has_its_rows(engine):
    network = yes_no(Free=0, Keen=0.4, Buys=(["Free", "Keen"], [[0.9, 0.5], [0.3, 0.1]]))
    assert network.scenarios(engine=engine)["Buys=yes"].tolist() == pytest.approx([0.9, 0.5, 0.3, 0.1])
    assert network.scenarios({"Free": "yes"}, engine=engine)["Buys=yes"].tolist() == pytest.approx([0.9, 0.5])
    assert network.scenarios({"Free": "yes"}, vary="Keen", engine=engine)["Buys=yes"].tolist() == pytest.approx(
        [0.9, 0.5]
    )
