import base64
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import lxml.etree
import lxml.html
import pytest
from numpy.testing import assert_allclose

import bnsoc
from bnsoc.files.bundled import bundled
from bnsoc.reports import live
from bnsoc.reports.result_figures import comparison_figure, main_figure, main_plot

SMALL = {"agents": 200, "steps": 12, "replicates": 10}


@pytest.fixture(scope="module")
def vaccine():
    return bnsoc.Study.load("vaccine", SMALL).run()


def texts_of(address):
    return list(lxml.etree.fromstring(base64.b64decode(address.partition(",")[2])).itertext())


@pytest.mark.parametrize("name", bundled("studies"))
def test_every_bundled_study_leads_with_a_finding_free_of_dotted_keys(name):
    page = lxml.html.fromstring(bnsoc.Study.load(name, {"replicates": 2, "steps": 3}).run().report())
    assert page.xpath("//section[1]//p[@class='headline']")
    leading = page.xpath("//p[@class='headline'] | //h2 | //dd | //th")
    assert [text for part in leading if re.search(r"[A-Za-z]\.[A-Za-z]", text := part.text_content())] == []
    widths = list(map(int, page.xpath("//img/@width")))
    assert widths[0] == max(widths)


def test_the_page_has_the_policies_the_outcome_and_the_network_in_that_order(vaccine):
    page = lxml.html.fromstring(vaccine.report())
    assert page.xpath("//h2/text()")[:3] == ["What each policy does", "The outcome", "The network behind each agent"]
    for address in page.xpath("//img/@src")[0], page.xpath("//source/@srcset")[0]:
        assert {"Is vaccinated", "per 100 people", "no campaign", "low trust"} <= set(texts_of(address))
    shown = [float(cell.text) for cell in page.xpath("(//table)[1]//tr/td[2]")]
    assert_allclose(shown, 100 * vaccine.compare()["mean"], atol=0.05)


def test_the_winner_is_the_thickest_line_and_alone_has_a_band(vaccine):
    axes, best = main_figure(vaccine, main_plot(vaccine)).axes[0], vaccine.compare()["mean"].idxmax()
    widths = [line.get_linewidth() for line in axes.lines[:4]]
    assert [at for at, width in enumerate(widths) if width == max(widths)] == [best]
    assert len(axes.collections) == 1
    assert_allclose(axes.lines[best].get_ydata()[-1], 100 * vaccine.compare()["mean"][best])


def test_a_sweeps_long_tables_are_folded():
    page = lxml.html.fromstring(bnsoc.Study.load("gene_meme_sweep", {"replicates": 2, "steps": 3}).run().report())
    assert page.xpath("//table[not(ancestor::details)]") == []
    assert len(page.xpath("//details[starts-with(summary, 'Each point')]//tr[td]")) == 48


def test_a_saved_version_is_drawn_beside_the_edited_one(vaccine):
    edited = vaccine.study.override({"rule.messages.Advice.waning": 0.8}).run()
    marks = [line for line in comparison_figure(edited, saved=vaccine).axes[0].lines if line.get_mfc() == "white"]
    assert_allclose([mark.get_xdata()[0] for mark in marks], 100 * vaccine.compare()["difference"][1:])
    ghost = main_figure(edited, main_plot(edited), saved=vaccine).axes[0].lines[3]
    assert_allclose(ghost.get_ydata()[-1], 100 * vaccine.compare()["mean"][3])
    assert live.outcome_svg(edited, vaccine, 360) != live.outcome_svg(edited, None, 360)


def test_figures_drawn_on_several_threads_are_alike(vaccine):
    with ThreadPoolExecutor(3) as pool:
        assert set(pool.map(lambda _: live.comparison_svg(vaccine), range(6))) == {live.comparison_svg(vaccine)}


def test_users_text_stays_text_everywhere():
    text = '<b id="x">$\\frac{$ {0} &amp;'
    nodes = {
        "A": {"label": text, "states": [text, "other"]},
        "B": {"label": text, "states": ["u", "v"], "scores": [3, 1]},
    }
    study = bnsoc.Study(
        title=text,
        agents=4,
        traits={"A": text},
        rule=bnsoc.Diffusion(network=bnsoc.Network(nodes, description=text)),
        policies={text: {}, "_b": {"traits.A": "other"}},
        sweep={"seed": [1, 2], "agents": [2, 3]},
        record={"by": "A"},
        outcome={"measure": "B"},
        steps=1,
    )
    for result in study.run(), study.override({"sweep": None}).run():
        page = lxml.html.fromstring(result.report())
        assert page.xpath("//b") == []
        assert text in page.xpath("string(//p[@class='headline'])")
        assert {text, "_b"} <= set(texts_of(page.xpath("//img/@src")[0]))


@pytest.mark.parametrize("sweep", [{}, {"rule.messages.News.seeds": [1, 2]}])
def test_of_many_policies_the_best_is_drawn(sweep):
    rule = {"kind": "diffusion", "messages": {"News": {"over": "all", "rate": 0, "seeds": 1}}}
    policies = {f"p{at}": {"rule.messages.News.rate": at / 500} for at in range(14)}
    keys = {"policies": policies, "sweep": sweep, "outcome": {"measure": "News.reached"}, "replicates": 10}
    result = bnsoc.Study(agents=50, graphs={"all": {"kind": "random"}}, rule=rule, steps=4, **keys).run()
    drawn = set(texts_of(lxml.html.fromstring(result.report()).xpath("//img/@src")[0])) & set(policies)
    assert drawn == {"p0", *(f"p{at}" for at in range(5, 14))}


@pytest.mark.parametrize(
    ("confidence", "start"), [(5, "A plausible change to any one of 2 rows"), (5000, "No plausible")]
)
def test_sensitivity_says_whether_a_plausible_change_flips_the_choice(confidence, start):
    cured = {"table": {"no": [0.5, 0.5], "yes": [0.55, 0.45]}, "confidence": confidence}
    nodes = {
        "Drug": {"label": "Takes the drug", "states": ["no", "yes"]},
        "Cured": {"label": "Is cured", "states": ["yes", "no"], "parents": ["Drug"], "scores": [1, 0], "cpt": cured},
    }
    study = bnsoc.Study(
        agents=2,
        rule=bnsoc.Diffusion(network=bnsoc.Network(nodes)),
        policies={"wait": {"traits.Drug": "no"}, "treat": {"traits.Drug": "yes"}},
        outcome={"measure": "Cured"},
        steps=0,
        replicates=2,
    )
    page = lxml.html.fromstring(study.run().report(bnsoc.study_sensitivity(study)))
    headline = page.xpath("string((//p[@class='headline'])[2])")
    assert headline.startswith(start)
    assert headline in page.xpath("string(//section[1])")
    assert "is 5.0 more per 100 with \u201ctreat\u201d" in page.text_content()
    drawn = " ".join(texts_of(page.xpath("//img[@alt='How far each row moves it']/@src")[0]))
    assert "\u201cIs cured\u201d where \u201cTakes the drug\u201d is yes" in drawn
    assert ("can flip the choice" in drawn) == (confidence == 5)


def test_the_choice_is_judged_on_the_best_two_whichever_pair_was_asked_for(cli, write):
    table = "{none: [0.1, 0.9], old: [0.6, 0.4], new: [0.65, 0.35]}"
    cured = f"{{states: [yes, no], parents: [Drug], scores: [1, 0], cpt: {{table: {table}, confidence: 30}}}}"
    write("net.yaml", f"nodes:\n  Drug: {{states: [none, old, new]}}\n  Cured: {cured}\n")
    study = (
        "agents: 2\nsteps: 0\nreplicates: 2\nrule: {kind: diffusion, network: net.yaml}\noutcome: {measure: Cured}\n"
    )
    write("study.yaml", study + "policies: {a: {traits.Drug: none}, b: {traits.Drug: old}, c: {traits.Drug: new}}\n")
    assert "c minus a, in Cured: 0.55" in cli("sensitivity", "study.yaml", "--policy", "c", "--out", "s").stdout
    assert "c minus b, in Cured: 0.05" in cli("sensitivity", "study.yaml", "--policy", "c", "--against", "b").stdout
    loaded = bnsoc.Study.load("study.yaml")
    for text in (Path("s/report.html").read_text("utf-8"), loaded.run().report(bnsoc.study_sensitivity(loaded, "c"))):
        page = lxml.html.fromstring(text)
        choice, asked = (
            page.xpath(f"string(//section[h2[starts-with(., '{title}')]]//p[@class='headline'])")
            for title in ("Could other", "Which numbers")
        )
        assert choice.startswith("A plausible change") and "\u201cc\u201d and \u201cb\u201d" in choice
        assert asked.startswith("No plausible change") and "\u201cc\u201d and \u201ca\u201d" in asked
        assert choice in page.xpath("string(//section[1])") and asked not in page.xpath("string(//section[1])")
