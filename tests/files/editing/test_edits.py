"""What each edit does to the rows and to the files."""

import os
from pathlib import Path

import numpy as np
import pytest

import bnsoc
from bnsoc.bayes.plausible import confidence_for_range, plausible_range
from bnsoc.files.editing.opening import edit
from tests.support import assert_same_network, bnlearn, enumerated, files_here, joint, refusal

LUNGS = Path("cpts/cough/lungs.yml")


@pytest.fixture
def cough(cough):
    return edit(cough)


def test_saving_without_an_edit_writes_nothing(cough):
    assert cough.save() == []
    assert_same_network(cough.network(), bnsoc.load("networks/cough.yaml"))


def test_a_new_state_leaves_the_old_rows_alone_and_the_new_ones_unfilled(cough):
    original = cough.network()
    grown = cough.add_state("Air", "toxic").add_state("Cough", "hoarse").add_state("Cold", "flu")
    assert grown.unfilled == [
        "Lungs given Smoker=yes, Air=toxic",
        "Lungs given Smoker=no, Air=toxic",
        "the effect of Cold=flu on Cough",
        "the rank of Cough=hoarse on Doctor",
    ]
    tables = {name: node.cpt.probabilities for name, node in grown.checked.nodes.items()}
    np.testing.assert_array_equal(tables["Lungs"][:, :3], original.tables["Lungs"].probabilities)
    np.testing.assert_allclose(tables["Cough"][:, :2, :3], original.tables["Cough"].probabilities)
    np.testing.assert_allclose(tables["Doctor"][:3], original.tables["Doctor"].probabilities)
    assert np.isnan(tables["Doctor"][3]).all()
    assert np.isnan(grown.checked.answer({"Cold": "no"})["Doctor"]).all()
    known = grown.checked.answer({"Air": "bad", "Cold": "no"})["Doctor"]
    np.testing.assert_allclose(known, enumerated(original, "Doctor", {"Air": "bad", "Cold": "no"}))
    assert "is unfilled" in refusal(grown.network)


def test_a_removed_state_is_conditioned_away(cough):
    original, smaller = cough.network(), cough.remove_state("Smoker", "yes").remove_state("Cough", "mild").network()
    np.testing.assert_array_equal(smaller.tables["Lungs"].probabilities[0], original.tables["Lungs"].probabilities[1])
    np.testing.assert_allclose(smaller.cpt("Doctor"), original.tables["Doctor"].probabilities[[0, 2], 1])
    assert smaller.nodes["Cough"].scores == (2, 0)
    table = cough.set_form("Cough", "table").remove_state("Cough", "mild").network().tables["Cough"].probabilities
    kept = original.tables["Cough"].probabilities[..., [0, 2]]
    np.testing.assert_allclose(table, kept / kept.sum(axis=-1, keepdims=True), atol=1e-6)


def test_arcs_come_and_go_without_changing_what_the_rows_say(cough):
    original = cough.network()
    np.testing.assert_allclose(joint(cough.add_arc("Cold", "Lungs").network()), joint(original))
    assert len(cough.add_arc("Cold", "Lungs", rows_hold_for="no").unfilled) == 6
    assert cough.add_arc("Cold", "Doctor").unfilled == ["the weight of Cold on Doctor"]
    averaged = cough.set_form("Doctor", "table").remove_arc("Smoker", "Doctor").network()
    for state in original.nodes["Cough"].states:
        np.testing.assert_allclose(
            averaged.cpt("Doctor").loc[[state]].to_numpy()[0], enumerated(original, "Doctor", {"Cough": state})
        )
    assert "cycle" in refusal(cough.add_arc, "Doctor", "Air")
    assert "already a node named Air" in refusal(cough.add_node, "AIR", ["a"])


def test_a_state_that_is_moved_to_its_place_takes_the_promise_along(cough):
    grown = cough.add_state("Air", "toxic").paste(
        "Lungs", "yes\ttoxic\t0.9\t0.1\nno\ttoxic\t0.5\t0.5", ("table", ["yes", "bad"])
    )
    assert grown.network().monotonicity_breaches()
    assert not grown.reorder_states("Air", ["toxic", "bad", "fair", "good"]).network().monotonicity_breaches()


@pytest.mark.parametrize(
    "text",
    [
        "0.1\t0.9\n0.2\t0.8\n",
        "10%\t90%\t1\r\n20 %\t80 %\t1\r\n\t\t\r\n",
        "sound\tweak\n0,9\t0,1\n0,8\t0,2",
        "yes\tfair\t0.2\t0.8\nYes\tBad\t0.1\t0.9",
        "\t\tweak\tsound\nyes\tfair\t0.2\t0.8\nyes\tbad\t0.1\t0.9",
        "given Air\tgiven Smoker\tP(weak)\tP(sound)\tSum\nfair\tyes\t1/5\t4/5\t1\nbad\tyes\t0.1\t0.9\t1\n",
    ],
)
def test_a_paste_as_spreadsheets_give_it(cough, text):
    pasted = cough.paste("Lungs", text, {"Smoker": "yes", "Air": "bad"}).network().tables["Lungs"]
    np.testing.assert_allclose(pasted.probabilities[0], [[0.1, 0.9], [0.2, 0.8], [0.3, 0.7]])
    np.testing.assert_array_equal(pasted.confidence, cough.network().tables["Lungs"].confidence)


def test_a_paste_that_does_not_fit_is_refused_whole(cough):
    last = {"Smoker": "no", "Air": "good"}
    assert "past the last row" in refusal(cough.paste, "Lungs", "1\t0\n1\t0", last)
    assert "room for" in refusal(cough.paste, "Lungs", "1\t0\t0\t0\t0\t0", last)
    assert cough.paste("Lungs", "1\t0\t25", last).network().tables["Lungs"].confidence[1, 2] == 25


@pytest.mark.parametrize("share, low, high", [(0.3, 0.2, 0.4), (0.02, 0.001, 0.08), (0.9, 0.6, 0.99)])
def test_a_range_gives_the_confidence_whose_draws_fill_it(share, low, high):
    cases = confidence_for_range(share, low, high)
    draws = np.random.default_rng(0).dirichlet(cases * np.array([share, (1 - share) / 2, (1 - share) / 2]), 200_000)[
        :, 0
    ]
    least, most = plausible_range(share, cases)
    assert most - least == pytest.approx(high - low)
    assert ((draws > least) & (draws < most)).mean() == pytest.approx(0.95, abs=0.003)


def test_a_range_may_be_typed_as_a_confidence_and_must_hold_the_guess(cough):
    row = {"Smoker": "yes", "Air": "bad"}
    worth = cough.set_confidence("Lungs", "50-70%", row).network().tables["Lungs"].confidence
    assert (worth[0, 0], worth[1, 0]) == (pytest.approx(confidence_for_range(0.6, 0.5, 0.7), rel=0.005), 50)
    assert "from below 60%" in refusal(cough.set_confidence, "Lungs", "0.1 to 0.2", row)


def test_a_cpt_that_does_not_fit_its_node_is_named_kept_and_can_be_started_afresh(cough):
    LUNGS.write_text(text := LUNGS.read_text().replace("good:", "goood:"))
    opened = edit("networks/cough.yaml")
    assert "did you mean 'good'" in opened.problems[0].message
    assert "first mend the CPT of Lungs" in refusal(opened.rename_state, "Air", "bad", "foul")
    opened.describe("Another edit.").save()
    assert LUNGS.read_text() == text
    assert len(opened.clear_cpt("Lungs").unfilled) == 6


def test_parts_are_kept_and_follow_a_rename(cough, write):
    nodes = "nodes:\n  Air: {states: [bad, fair, good]}\n"
    path = write("networks/couple.yaml", nodes + "parts:\n  one: {network: cough.yaml, connect: {Air: air}}\n")
    couple = edit(path).rename_node("Air", "Smog").add_node("Sleep", ["well"], ["one.Cough"])
    couple.paste("Sleep", "1\n1\n1", {"one.Cough": "bad"}).save()
    assert bnsoc.load(path).nodes["one.Lungs"].parents == ("one.Smoker", "Smog")
    assert "comes from a part" in refusal(couple.rename_node, "one.Cough", "X")
    assert "same states" in refusal(couple.add_state, "Smog", "toxic")


def test_other_formats_and_bundled_networks_are_saved_as_copies():
    source = bnlearn("asia")
    edit(source, "mine").save()
    assert_same_network(bnsoc.load(next(Path("mine/networks").iterdir())), bnsoc.load(source), 1e-15)
    bundled = bnsoc.load("bundled/sea_state")
    edit("sea_state").rename_state("SeaState", "high", "rough").save()
    assert "rough" in bnsoc.load("networks/sea_state.yaml").nodes["SeaState"].states
    assert_same_network(bnsoc.load("bundled/sea_state"), bundled)
    assert "written elsewhere" in refusal(edit("bundled/sea_state").save)


def test_a_file_changed_elsewhere_stops_only_a_save_that_would_replace_it(cough):
    LUNGS.write_text(theirs := LUNGS.read_text() + "# Theirs.\n")
    cough.set_weight("Doctor", "Cough", 2).save()
    before = files_here()
    for change in (cough.set_source("Lungs", "mine"), cough.rename_node("Lungs", "Chest")):
        assert "lungs.yml" in refusal(change.save)
    assert files_here() == before and LUNGS.read_text() == theirs
    cough.set_source("Lungs", "mine").save(force=True)
    assert "source: mine" in LUNGS.read_text()


@pytest.mark.parametrize("call, failing", [("fsync", 1), ("fsync", 3), ("replace", 2), ("replace", 4), ("unlink", 1)])
def test_a_failed_save_loses_nothing(cough, monkeypatch, call, failing):
    edited, before, calls, real = (
        cough.rename_node("Cough", "Hack").set_source("Lungs", "x"),
        files_here(),
        [],
        getattr(os, call),
    )

    def sometimes(*arguments, **options):
        calls.extend([1] * (call != "unlink" or str(arguments[0]).endswith(".yaml")))
        if len(calls) == failing:
            calls.append(1)
            raise OSError(28, "No space left on device")
        return real(*arguments, **options)

    monkeypatch.setattr(os, call, sometimes)
    assert "No space left" in refusal(edited.save)
    assert files_here() == before
    edited.save()
    assert_same_network(bnsoc.load("networks/cough.yaml"), edited.network())


def test_saving_keeps_a_link_and_permissions_and_leaves_a_read_only_file(cough):
    LUNGS.rename("linked.yml").chmod(0o640)
    LUNGS.symlink_to("../../linked.yml")
    edit("networks/cough.yaml").set_source("Lungs", "mine").save()
    assert LUNGS.is_symlink() and LUNGS.stat().st_mode & 0o777 == 0o640 and "mine" in LUNGS.read_text()
    LUNGS.chmod(0o440)
    assert "read-only" in refusal(edit("networks/cough.yaml").set_source("Lungs", "again").save)


@pytest.mark.parametrize("state", ["yes", "no"])
def test_an_arc_that_is_drawn_and_removed_leaves_the_rows_as_they_were(cough, state):
    back = cough.add_arc("Cold", "Lungs", rows_hold_for=state).remove_arc("Cold", "Lungs")
    assert back.files == cough.files
    assert "averaged" not in " ".join(back.remarks)


def test_only_filled_rows_are_averaged_and_equally_under_an_unfilled_parent(write):
    text = """
        nodes:
          A: {states: [x, y, z], cpt: {table: [0.1, 0.3, 0.6]}}
          C: {states: [yes, no], parents: [A], cpt: {table: {x: [0.9, 0.1], y: [0.1, 0.9], z: }}}
        """
    network = edit(write("net.yaml", text))
    np.testing.assert_allclose(network.remove_node("A").network().cpt("C"), [[0.3, 0.7]])
    unknown = network.clear_cpt("A").remove_node("A")
    np.testing.assert_allclose(unknown.network().cpt("C"), [[0.5, 0.5]])
    assert "equally" in unknown.remarks[0] and "1 unfilled or wrong row" in unknown.remarks[1]


def test_a_ladder_that_loses_a_parent_keeps_its_overrides_and_their_comments(write):
    text = """
        nodes:
          Dose: {states: [high, low]}
          Age: {states: [old, young], cpt: {table: [0.25, 0.75]}}
          Ill:
            states: [yes, no]
            parents: [Dose, Age]
            cpt:
              given: [Dose, Age]
              ladder: {weights: {Dose: 3, Age: 1}, rows: [[0.9, 0.1], [0.1, 0.9]], confidence: [50, 5]}
              table:
                low: {young: no}  # never seen
        """
    path = write("net.yaml", text)
    smaller = edit(path).remove_arc("Age", "Ill")
    smaller.save()
    table = bnsoc.load(path).tables["Ill"]
    np.testing.assert_allclose(table.probabilities[:, 0], [0.9, 0.25 * 0.3])
    assert table.confidence.tolist() == [50, 5] and "# never seen" in path.read_text()
    assert "(Ill given Dose=low) were averaged" in smaller.remarks[1]


def test_a_lopsided_range_is_said_to_move_and_the_advice_mends_it(cough):
    even = cough.set_row("Cold", None, [0.5, 0.5])
    assert even.set_range("Cold", None, "yes", 0.3, 0.7).remarks == ()
    (remark,) = even.set_range("Cold", None, "yes", 0.45, 0.95).remarks
    assert "Only the width" in remark and "from 25% to 75%" in remark and "guess to about 70%" in remark
    assert even.set_row("Cold", None, [0.7, 0.3]).set_range("Cold", None, "yes", 0.45, 0.95).remarks == ()


@pytest.mark.parametrize(
    "states, given, text",
    [
        ("yes no", "0 1", "1\t0.4\t0.6\n0\t0.3\t0.7"),
        ("yes no", "0 1", "0.3\t0.7\t1\n0.4\t0.6\t1"),
        ("yes no", "young old", "yes\t0.3\t0.4\nno\t0.7\t0.6"),
        ("yes no", "young old", "P\told\tyoung\nno\t0.6\t0.7\nyes\t0.4\t0.3"),
        ("yes no", "yes no", "P\tyes\tno\nyes\t0.3\t0.4\nno\t0.7\t0.6"),
        ("yes no", "yes no", "P\tyes\tno\nyes\t0.3\t0.7\nno\t0.4\t0.6"),
        ("yes no", "yes no", "no\t0.4\t0.6\nyes\t0.3\t0.7"),
        ("0 1", "0 1", "0\t0.3\t0.4\n1\t0.7\t0.6"),
        ("0 1", "0 1", "1\t0.4\t0.6\n0\t0.3\t0.7"),
    ],
)
def test_a_paste_is_read_the_way_in_which_its_rows_sum_to_one(states, given, text):
    network = edit().add_node("P", given.split()).set_row("P", None, [1, 0]).add_node("X", states.split(), ["P"])
    table = network.paste("X", text, {"P": given.split()[0]}).network().tables["X"]
    assert table.probabilities.tolist() == [[0.3, 0.7], [0.4, 0.6]] and np.isnan(table.confidence).all()


def test_a_paste_with_merged_headings_is_turned_and_one_with_two_readings_is_refused(cough):
    text = "Smoker\tyes\t\tno\nAir\tbad\tfair\tgood\nweak\t0.9\t0.8\t0.01\nsound\t0.1\t0.2\t0.99"
    pasted = cough.paste("Lungs", text, {"Smoker": "no", "Air": "bad"}).network().tables["Lungs"]
    np.testing.assert_allclose(pasted.probabilities[..., 0], [[0.9, 0.8, 0.3], [0.2, 0.05, 0.01]])
    digits = edit().add_node("P", ["0", "1"]).add_node("X", ["yes", "no"], ["P"])
    assert "copy a header" in refusal(digits.paste, "X", "1\t0\t1", {"P": "0"})
    alike = digits.add_node("Y", ["yes", "no"], ["X"])
    assert "states of Y or of X" in refusal(alike.paste, "Y", "yes\t0.9\nno\t0.1", {"X": "yes"})
