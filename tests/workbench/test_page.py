"""The page in a real browser, against the real server, judged by the files that it saves."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from selenium.webdriver import ActionChains, Keys

import bnsoc
from bnsoc.bayes.plausible import plausible_range
from tests.support import by_pgmpy, enumerated, texts_here
from tests.workbench.driving import PHONE, until
from tests.workbench.test_following import opened


def percent(share):
    return f"{share:.1%}"


def test_a_click_observes_or_intervenes_and_the_bars_move(open_page, cough):
    page, network = open_page(cough), bnsoc.load(cough)
    prior = percent(enumerated(network, "Smoker", {})[0])
    page.click(page.state("Lungs", "weak"))
    for node, state in (("Smoker", "yes"), ("Doctor", "visits")):
        assert page.shown(node, state) == percent(by_pgmpy(network.to_pgmpy(), node, {"Lungs": "weak"})[0])
    page.click(".switch span", "Intervene")
    page.click(page.state("Lungs", "weak"))
    assert page.shown("Smoker", "yes") == prior
    assert page.shown("Cough", "bad") == percent(enumerated(network, "Cough", {"Lungs": "weak"})[0])
    page.click("#settings button", "Clear")
    assert page.shown("Lungs", "weak") == percent(enumerated(network, "Lungs", {})[0])


def test_impossible_evidence_is_named_and_scenarios_lead_back_to_the_network(open_page, cough):
    page, network = open_page(cough), bnsoc.load(cough)
    for node, state in (("Smoker", "no"), ("Air", "good"), ("Lungs", "weak")):
        page.click(page.state(node, state))
    assert "impossible" in page.text("#settings")
    page.click("#settings button", "Clear")
    page.click("[data-tab=scenarios]")
    page.click("#scenarios th button", "Cough")
    best = network.scenarios(best=1, by="Cough").iloc[0]
    assert page.text("#scenarios tbody tr").split()[:4] == [*best[list(network.inputs)], f"{best['Cough']:.3f}"]
    page.click("#scenarios tbody tr")
    assert page.text(page.card("Cough") + " .badge") == f"score {best['Cough']:.3g}"


def test_one_cell_changes_one_line_and_survives_a_reload_unsaved(open_page, cough):
    page, before = open_page(cough), texts_here()
    page.click(page.card("Lungs") + " .title")
    page.type("weak: yes, bad", "0.65")
    assert page.value("sound: yes, bad") == "0.35"
    assert "Smoker is yes and “Air quality” is bad, in how many is Lungs weak?" in page.text("#row")
    page.browser.refresh()
    page.ready()
    assert (page.value("weak: yes, bad"), texts_here()) == ("0.65", before)
    page.save()
    lungs = "cpts/cough/lungs.yml"
    assert texts_here() == before | {lungs: before[lungs].replace("[0.4, 0.6]", "[0.35, 0.65]")}
    page.click("#undo")
    page.save()
    assert texts_here() == before


def test_problems_show_at_their_cells_and_a_range_becomes_a_confidence(open_page, cough):
    page = open_page(cough)
    page.click(page.card("Cough") + " .title")
    page.type("mild: Lungs = weak", "lots")
    assert page.find("[aria-invalid=true]").get_attribute("aria-label") == "mild: Lungs = weak"
    assert "'lots' is not a number" in page.text(".fault td")
    page.type("mild: Lungs = weak", "0.9")
    assert "sums to 1.5" in page.text(".fault td")
    assert page.shown("Doctor", "visits") == "?"
    page.click("#row button", "Scale")
    assert page.value("mild: Lungs = weak") == "0.6"
    page.type("Lowest plausible", "50")
    page.type("Highest plausible", "70" + Keys.ENTER)
    assert "60, plausibly 50 to 70" in page.text("#row")
    page.save()
    written = bnsoc.load(cough).tables["Cough"].origin
    row = written.names.index("effect of Lungs=weak")
    np.testing.assert_allclose(written.rows[row], [0.2, 0.6, 0.2])
    assert np.ptp(plausible_range(0.6, written.confidence[row])) == pytest.approx(0.2, abs=0.001)


def test_a_ladder_is_edited_as_written_and_its_table_follows(open_page, cough):
    page, before = open_page(cough), texts_here()
    page.click(page.card("Doctor") + " .title")
    page.type("visits: 1 (first)", "0.8")
    assert page.value("visits: bad, no") == "0.8"
    page.type("Weight of Smoker", "0" + Keys.ENTER)
    assert page.value("visits: bad, yes") == "0.8"
    page.save()
    doctor = "cpts/cough/Doctor.yaml"
    assert texts_here()[doctor] == before[doctor].replace("[0.9, 0.1]", "[0.8, 0.2]").replace("-1", "0")


def test_a_newcomer_builds_a_network_from_nothing(open_page):
    page = open_page()
    page.click("#add-first")
    page.press("Rain", Keys.ENTER)
    page.press("20%")
    page.click("#add-node")
    page.press("Grass", Keys.TAB, "wet, damp, dry", Keys.ENTER)
    page.drag_arc("Rain", "Grass")
    assert (page.shown("Rain", "no"), page.shown("Grass", "wet")) == ("80.0%", "?")
    assert page.text(page.card("Grass") + " .badge") == "2 to fill"
    page.drag_arc("Grass", "Rain")
    assert "cycle" in page.text("#toast")
    page.click(page.labelled("wet: yes"))
    page.paste("0,8\t0,15\t0,05\r\n0\t10%\t90%\r\n")
    assert page.shown("Grass", "wet") == "16.0%"
    page.click("#save")
    page.press("garden", Keys.ENTER)
    until(lambda: page.text("#file-status") == "networks/garden.yaml · saved")
    assert sorted(texts_here()) == ["cpts/garden/Grass.yaml", "cpts/garden/Rain.yaml", "networks/garden.yaml"]
    np.testing.assert_allclose(bnsoc.load("garden").query("Grass")["Grass"], [0.16, 0.11, 0.73])


def test_structure_is_edited_and_rows_keep_their_meaning(open_page, cough):
    page, original = open_page(cough), bnsoc.load(cough)
    page.click(page.card("Cough") + " .title")
    page.click("[data-tab=node]")
    page.click(page.labelled("Move none up"))
    page.type("State 1", "severe" + Keys.TAB)
    page.type("Name", "Hack" + Keys.ENTER)
    page.save()
    np.testing.assert_allclose(enumerated(bnsoc.load(cough), "Doctor", {}), enumerated(original, "Doctor", {}))
    assert bnsoc.load(cough).nodes["Hack"].states == ("severe", "none", "mild")
    page.click(page.card("Lungs") + " .title")
    page.choose("New parent", "Cold")
    page.click("[data-id='add parent']")
    page.click("dialog .primary")
    assert page.text(page.card("Lungs") + " .badge") == "6 to fill"
    page.click(page.labelled("Remove the arc from Cold"))
    page.click("dialog .option", "Cold = yes")
    page.click("dialog .primary")
    page.click(page.card("Doctor") + " .title")
    page.click("button", "Remove this node")
    page.click("dialog .primary")
    page.save()
    assert sorted(path.name for path in Path("cpts/cough").iterdir()) == ["Hack.yaml", "lungs.yml"]
    np.testing.assert_allclose(bnsoc.load(cough).tables["Lungs"].probabilities, original.tables["Lungs"].probabilities)


def test_the_keyboard_alone_asks_edits_undoes_and_saves(open_page, cough):
    page = open_page(cough)
    page.press("/", "lungs", Keys.ENTER)
    page.press("1")
    assert page.shown("Lungs", "weak") == "100%"
    page.press("0", Keys.ARROW_DOWN, Keys.ENTER)
    page.press(Keys.ARROW_RIGHT, "0.1", Keys.ARROW_RIGHT, "=")
    page.press(Keys.ARROW_DOWN, "0.5")
    page.press("z", holding=Keys.CONTROL)
    page.press("s", holding=Keys.CONTROL)
    until(lambda: page.text("#file-status").endswith("· saved"))
    assert "leak: [0, 0.1, 0.9]  # keep: leak" in texts_here()["cpts/cough/Cough.yaml"]
    assert "Lungs: {weak: [0.3, 0.4, 0.3]}" in texts_here()["cpts/cough/Cough.yaml"]


def test_a_file_that_changes_elsewhere_is_loaded_or_else_replaced_only_when_asked(open_page, cough):
    page, path = open_page(cough), Path("cpts/cough/lungs.yml")
    page.click(page.card("Lungs") + " .title")
    path.write_text(path.read_text().replace("[0.7, 0.3]", "[0.75, 0.25]"))
    until(lambda: page.value("weak: yes, good") == "0.25")
    page.type("weak: yes, good", "0.2")
    path.write_text(theirs := path.read_text() + "# Checked.\n")
    page.click("#save")
    assert "cpts/cough/lungs.yml" in page.text("dialog")
    page.press(Keys.ENTER)
    assert path.read_text() == theirs
    page.click("#save")
    page.click("dialog button", "Replace")
    until(lambda: "[0.8, 0.2]" in path.read_text())


def test_a_study_follows_each_edit_and_its_doubts_lead_to_cells(open_page):
    page = open_page("studies/gene_meme")
    page.click("[data-tab=decision]")
    page.click("#asking li button")
    node, row = page.text("#asking li button").split(": ")
    assert page.text("#node-title").startswith(node)
    cell = page.browser.switch_to.active_element.get_attribute("aria-label")
    assert cell == "high: " + ", ".join(pair.partition("=")[2] for pair in row.split(", "))
    figures = page.find("#figures").get_attribute("innerHTML")
    page.click("#table label", "Keep sums")
    page.type(cell, "0.02")
    page.find("#decision[aria-busy=false] figcaption", "Hollow marks are the saved version")
    assert page.find("#figures").get_attribute("innerHTML") != figures
    page.save()
    from bnsoc.reports.live import finding

    saved = bnsoc.Study.load("studies/gene_meme.yaml")
    assert 0.02 in saved.variants[0].network.tables[node].probabilities
    assert page.find("#finding h2", finding(saved.run()).headline)


def test_users_text_stays_text(open_page, write):
    markup = "<img src=x onerror=alert(1)>"
    nodes = f"'{markup}': {{label: '<b>{markup}', states: ['{markup}', __proto__], cpt: {{table: [0.3, 0.7]}}}}"
    write("odd.yaml", f"name: '{markup}'\nnodes:\n  {nodes}\n  constructor: {{states: [a], parents: ['{markup}']}}\n")
    page = open_page("odd.yaml")
    page.click(page.state(markup, "__proto__"))
    for selector in (page.card(markup) + " .title", page.card("constructor") + " .title", "[data-tab=node]"):
        page.click(selector)
        assert markup in page.text("#editor")
    page.click("[data-tab=scenarios]")
    assert page.run("return [...document.images].map((image) => image.alt)") == ["bnsoc"]


def test_a_thousand_rows_are_paged_filtered_and_pasted_on_a_phone(open_page, write):
    digits = [f"s{digit}" for digit in range(10)]
    roots = "".join(f"  {name}: {{states: [{', '.join(digits)}]}}\n" for name in "ABC")
    write("big.yaml", f"cpts: cpts\nnodes:\n{roots}  Big: {{states: [yes, no], parents: [A, B, C]}}\n")
    page = open_page("big.yaml", PHONE)
    page.click(page.card("Big") + " .title")
    page.click(page.labelled("yes: s0, s0, s0"))
    page.paste("".join(f"{row / 1000}\t{1 - row / 1000:.3f}\n" for row in range(999)))
    page.click("#table button", "1 to fill")
    page.press("0.999")
    assert "Rows 951 to 1000 of 1,000" in page.text(".pager")
    page.choose("Show rows by B", "s3")
    page.click(page.labelled("yes: s4, s3, s9"))
    page.press(Keys.ARROW_DOWN)
    assert page.browser.switch_to.active_element.get_property("value") == "0.53"
    assert page.run("return document.documentElement.scrollWidth") <= PHONE[0]
    page.save()
    expected = [int("".join(row)) / 1000 for row in itertools.product("0123456789", repeat=3)]
    np.testing.assert_allclose(bnsoc.load("big.yaml").cpt("Big")["yes"], expected)


def test_a_row_that_the_study_sets_is_marked(open_page, write):
    opened(write, {"own": "{cpts.Keen.table.yes.no: [0.99, 0.01]}"}, "agents: 2\ncpts: {Rich: {table: [0.9, 0.1]}}\n")
    page = open_page("study.yaml")
    page.click(page.card("Rich") + " .title")
    assert page.text("#table .set-note") == "The study sets cpts.Rich to {table: [0.9, 0.1]}."
    assert "but not the decision" in page.text("#row")
    page.click(page.card("Keen") + " .title")
    marked = page.run("return [...document.querySelectorAll('.set-elsewhere th')].map((one) => one.textContent)")
    assert marked == ["yes", "no"]


def test_a_reload_keeps_the_confidence_or_source_that_is_being_typed(open_page, cough):
    page = open_page(cough)
    page.click(page.card("Lungs") + " .title")
    for label, text in (("Confidence: yes, good", "77"), ("Source", "the almanac")):
        page.type(label, text)
        page.browser.refresh()
        page.ready()
        until(lambda label=label, text=text: page.value(label) == text)
    page.save()
    table = bnsoc.load(cough).tables["Lungs"]
    assert (table.confidence[0, 2], table.source) == (77, "the almanac")


@pytest.mark.parametrize("held", [0, 0.4])
def test_the_click_that_leaves_a_new_name_acts_on_that_name(open_page, cough, held):
    page = open_page(cough)

    def type_and_click(label, text, selector, words=None):
        page.type(label, text)
        target = page.find(selector, words)
        page.run("arguments[0].scrollIntoView({block: 'center'})", target)
        ActionChains(page.browser, 0).click_and_hold(target).pause(held).release().perform()
        page.settle()

    page.click(page.card("Cough") + " .title")
    page.click("[data-tab=node]")
    type_and_click("State 2", "slight", page.labelled("Move mild up"))
    type_and_click("State 1", "bad", page.labelled("Move slight down"))  # refused as a name, so it stays slight
    type_and_click("Name", "Hack", "[data-id=inputs]")
    type_and_click("Name", "Bark", "button", "Remove this node")
    assert "Remove Bark" in page.text("dialog")
    page.press(Keys.ESCAPE)
    page.save()
    network = bnsoc.load(cough)
    assert network.nodes["Bark"].states == ("bad", "slight", "none") and "Bark" in network.inputs
